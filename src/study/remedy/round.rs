//! Values that a person would write in a file.

use crate::time::Span;

/// The least of 1, 2, 3, 5, 8, 10, 15, 20, 30, 50, 75, 100… that is not below `value`.
pub(in crate::study) fn count_up(value: f64) -> u64 {
    let scale = 10_f64.powf(value.max(1.0).log10().floor());
    let mut steps = [1.0, 1.5, 2.0, 3.0, 5.0, 7.5]
        .map(|it| it * scale)
        .into_iter();
    let step = steps.find(|&step| step >= value);
    step.unwrap_or(10.0 * scale).ceil() as u64
}

/// The least round duration that is not below `seconds`.
pub(in crate::study) fn span_up(seconds: f64) -> Span {
    let (unit, most) = match seconds {
        ..=0.75 => (0.001, 1_000),
        ..=60.0 => (1.0, 60),
        ..=3_600.0 => (60.0, 60),
        _ => (3_600.0, u64::MAX),
    };
    Span::from_seconds(count_up(seconds / unit).min(most) as f64 * unit)
}

/// `span` cut to whole minutes from ten on, else to whole seconds, else to milliseconds.
pub(in crate::study) fn span_down(span: Span) -> Span {
    let unit = match span.seconds() {
        ..1.0 => Span::from_millis(1),
        ..600.0 => Span::SECOND,
        _ => Span::from_secs(60),
    };
    Span::from_nanos(span.nanos() / unit.nanos() * unit.nanos())
}

/// A fraction as a share, to a ten-thousandth of a percent.
pub(in crate::study) fn share(fraction: f64) -> String {
    format!("{}%", (fraction * 1e6).round() / 1e4 + 0.0)
}
