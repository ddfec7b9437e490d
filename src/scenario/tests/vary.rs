use crate::scenario::vary::{QuantityUnit, Vary, VaryQuantity};

fn texts(argument: &str) -> String {
    let vary: Vary = argument.parse().unwrap();
    let texts: Vec<_> = vary.values.into_iter().map(|value| value.text).collect();
    texts.join(" ")
}

#[test]
fn ranges_have_both_ends_and_no_drift() {
    for (argument, expected) in [
        ("cache.jitter=0%:20%:5%", "0% 5% 10% 15% 20%"),
        ("cache.jitter=0:0.3%:0.1%", "0% 0.1% 0.2% 0.3%"),
        ("cache.jitter=±10%:±30%:10%", "±10% ±20% ±30%"),
        ("cache.xfetch=0.1:0.5:0.1", "0.1 0.2 0.3 0.4 0.5"),
        ("traffic.keys=1e3:3_000:1e3", "1000 2000 3000"),
        ("db.pool=1:10:4", "1 5 9 10"),
        ("db.pool=5:5:1", "5"),
        ("cache.ttl=30s:90s:30s", "30s 60s 90s"),
        ("cache.ttl=2m:1m:-30s", "2m 1m30s 1m"),
        ("cache.ttl=never, 1m:2m:1m", "never 1m 2m"),
    ] {
        assert_eq!(texts(argument), expected);
    }
}

#[test]
fn commas_and_colons_inside_a_value_do_not_split_it() {
    assert_eq!(
        texts("db.latency=5ms,{p50=5ms,p99=9ms}"),
        "5ms {p50=5ms,p99=9ms}"
    );
    assert_eq!(texts("traffic.rate=[[0s,1],[1m,9]],7"), "[[0s,1],[1m,9]] 7");
    assert_eq!(texts(r#"title="a,b",it's,'1:2:3'"#), "a,b it's 1:2:3");
}

#[test]
fn numeric_values_have_a_place_on_an_axis() {
    let vary: Vary = "cache.jitter=0,7%,±30%,90s,1%..2%".parse().unwrap();
    let quantities: Vec<_> = vary.values.iter().map(|value| value.quantity).collect();
    let at = |number, unit| Some(VaryQuantity { number, unit });
    let [zero, seven, thirty] = [0.0, 0.07, 0.3].map(|share| at(share, QuantityUnit::Share));
    assert_eq!(
        quantities,
        [zero, seven, thirty, at(90.0, QuantityUnit::Seconds), None]
    );
}

#[test]
fn bad_values_are_refused() {
    for (argument, cause) in [
        ("cache.jitter", "expected PATH="),
        ("cache.jitter=5%,,9%", "expected PATH="),
        ("cache.jitter=0%:50%", "expected PATH="),
        ("cache.jitter=0%:50%:0%", "cannot be zero"),
        ("cache.jitter=50%:0%:5%", "leads away"),
        ("cache.jitter=0%:50%:5s", "same kind of unit"),
        ("cache.ttl=10:30:10", "needs a unit"),
        ("seed=0:100000:1", "limit of 100,000"),
        ("seed=0:1e18:1e-9", "limit of 100,000"),
    ] {
        let error = argument.parse::<Vary>().unwrap_err().to_string();
        assert!(error.contains(cause), "{argument}: {error}");
    }
}
