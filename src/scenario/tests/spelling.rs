use crate::metrics::Unit;
use crate::scenario::spelling::{bound, duration, jitter, percent, share};
use crate::scenario::{Offset, Relation};
use crate::time::Span;

#[test]
fn durations_are_exact() {
    for (text, nanos) in [
        ("250us", 250_000),
        ("250µs", 250_000),
        ("0.1s", 100_000_000),
        ("1h30m", 5_400_000_000_000),
        ("1h 30 min", 5_400_000_000_000),
        ("-2h", -7_200_000_000_000),
        ("365d0.000000001s", 31_536_000_000_000_001),
        ("0", 0),
    ] {
        assert_eq!(duration(text), Some(Span::from_nanos(nanos)), "{text}");
    }
    for text in [
        "", "300", "s", "1M", "5m30", "1h-5m", "1.2.3s", "infs", "--1s",
    ] {
        assert_eq!(duration(text), None, "{text}");
    }
}

#[test]
fn shares_are_the_nearest_fraction_and_print_as_written() {
    for (text, fraction) in [("29%", 0.29), ("0.07%", 0.0007), ("57%", 0.57)] {
        assert_eq!(share(text), Some(fraction));
        assert_eq!(percent(fraction), text);
    }
    assert_eq!(["0", "0.2", "nan%"].map(share), [Some(0.0), None, None]);
}

#[test]
fn each_form_of_jitter_gives_its_two_ends() {
    let ttl = Span::from_secs(1_000);
    for (text, ends) in [
        ("20%", [0., 200.]),
        ("10m", [0., 600.]),
        ("±30%", [-300., 300.]),
        ("+-10m", [-600., 600.]),
        ("10%..30%", [100., 300.]),
        ("-10%..0%", [-100., 0.]),
        ("-1.5s..10%", [-1.5, 100.]),
    ] {
        let read = jitter(text).unwrap();
        let seconds = |end: Offset| end.of(ttl).seconds();
        assert_eq!([read.low, read.high].map(seconds), ends, "{text}");
        assert_eq!(jitter(&read.to_string()), Some(read));
    }
}

#[test]
fn bounds_come_in_the_metrics_own_unit() {
    let read = |text, unit| bound(text, unit).map(|bound| (bound.relation, bound.value));
    assert_eq!(read(">= 99%", Unit::Ratio), Some((Relation::AtLeast, 0.99)));
    assert_eq!(
        read("<1.5s", Unit::Milliseconds),
        Some((Relation::Below, 1_500.0))
    );
    assert_eq!(
        read("<= 250ms", Unit::Seconds),
        Some((Relation::AtMost, 0.25))
    );
    assert_eq!(read("> 1e3", Unit::Count), Some((Relation::Above, 1_000.0)));
    for text in ["<= 5s", "<= 5%", "== 5", "<=", "<= nan", "5"] {
        assert_eq!(read(text, Unit::Count), None, "{text}");
    }
}

#[test]
fn a_duration_may_be_iso_8601() {
    for (text, seconds) in [
        ("PT10M", 600.0),
        ("pt1h30m", 5_400.0),
        ("PT0.25S", 0.25),
        ("P1DT12H", 129_600.0),
        ("P2W", 1_209_600.0),
        ("-PT5S", -5.0),
    ] {
        assert_eq!(
            duration(text).map(|it| it.seconds()),
            Some(seconds),
            "{text}"
        );
    }
    for text in ["P", "PT", "P1M", "P1Y", "P10S", "PT10", "PT10M later"] {
        assert_eq!(duration(text), None, "{text}");
    }
}
