//! Keeps the password in a URL out of complaints about the command line.

use std::env;

use clap::Parser;

/// As `Parser::parse`, except that a complaint is about the arguments with their passwords masked.
pub(super) fn parse<T: Parser>() -> T {
    T::try_parse().unwrap_or_else(|complaint| {
        let masked = env::args_os().map(|argument| {
            argument
                .to_str()
                .and_then(mask)
                .map_or(argument, Into::into)
        });
        T::try_parse_from(masked).err().unwrap_or(complaint).exit()
    })
}

/// `None` unless `argument` is a URL, which is cut down to its scheme.
fn mask(argument: &str) -> Option<String> {
    let (scheme, rest) = argument.split_once(":/")?;
    (rest.contains('@') || rest.contains("pass=")).then(|| format!("{scheme}://…"))
}
