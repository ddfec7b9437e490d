//! The languages that figures are drawn in.

use super::format;
use crate::time::{Instant, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Lang {
    /// English
    #[default]
    En,
    /// Simplified Chinese
    Zh,
}

/// A `String` in the given language, from an English and a Chinese format string. The two stand
/// side by side so that neither is changed without the other.
macro_rules! say {
    ($lang:expr, $en:literal, $zh:literal $(,)?) => {
        match $lang {
            $crate::report::lang::Lang::En => format!($en),
            $crate::report::lang::Lang::Zh => format!($zh),
        }
    };
}
pub(super) use say;

impl Lang {
    /// Its BCP 47 tag, by which a browser picks the right forms of Chinese characters.
    pub(super) fn tag(self) -> &'static str {
        match self {
            Lang::En => "en",
            Lang::Zh => "zh-Hans",
        }
    }

    /// A moment of a run: `5m07s`, or `5 分 07 秒`.
    pub(super) fn moment(self, at: Instant) -> String {
        self.with_own_units(format::clock(at))
    }

    /// `1m30s`, or `1 分 30 秒`.
    pub(super) fn span(self, span: Span) -> String {
        self.with_own_units(span.to_string().replace('-', "−"))
    }

    fn with_own_units(self, time: String) -> String {
        if self == Lang::En {
            return time;
        }
        let minutes = if time.ends_with('m') {
            " 分钟"
        } else {
            " 分 "
        };
        let units = [
            ("ms", " 毫秒"),
            ("us", " 微秒"),
            ("ns", " 纳秒"),
            ("d", " 天 "),
            ("h", " 小时 "),
            ("m", minutes),
            ("s", " 秒"),
        ];
        let translated = units
            .iter()
            .fold(time, |time, (en, zh)| time.replace(en, zh));
        translated.trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chinese_spans_use_chinese_units() {
        let spelt =
            [0.05, 90.0, 300.0, 3_600.0].map(|seconds| Lang::Zh.span(Span::from_seconds(seconds)));
        assert_eq!(spelt, ["50 毫秒", "1 分 30 秒", "5 分钟", "1 小时"]);
    }
}
