//! The value that a scalar stands for, given its declared shape.

use super::Value;
use crate::scenario::declared::{Scalar, Shape};
use crate::scenario::spelling;

/// The value, with the alternative of `shape` that it has.
pub(in crate::scenario) fn parse<'s>(
    scalar: Scalar,
    shape: &'s Shape,
) -> Option<(Value, &'s Shape)> {
    let mut alternatives = shape.alternatives().iter();
    alternatives.find_map(|shape| Some((parse_as(scalar, shape)?, shape)))
}

fn parse_as(scalar: Scalar, shape: &Shape) -> Option<Value> {
    let number = number_in(scalar);
    let text = match scalar {
        Scalar::Text(text) => Some(text),
        _ => (number == Some(0.0)).then_some("0"),
    };
    Some(match (shape, scalar) {
        (Shape::Flag, Scalar::Flag(flag)) => Value::Flag(flag),
        (Shape::Text, Scalar::Text(text)) => Value::Text(text.into()),
        (Shape::Words(words), _) => Value::Word(words.iter().find(|&&word| Some(word) == text)?),
        (Shape::Count(..), Scalar::Integer(count)) => Value::Count(count),
        (Shape::Count(..), _) => Value::Count(number.filter(|n| n.fract() == 0.0)? as i128),
        (Shape::Number(_), _) => Value::Number(number?),
        (Shape::Share(_), _) => Value::Share(spelling::share(text?)?),
        (Shape::Duration(..), _) => Value::Span(spelling::duration(text?)?),
        (Shape::Jitter, _) => Value::Jitter(spelling::jitter(text?)?),
        _ => return None,
    })
}

pub(in crate::scenario) fn number_in(scalar: Scalar) -> Option<f64> {
    match scalar {
        Scalar::Integer(number) => Some(number as f64),
        Scalar::Float(number) if number.is_finite() => Some(number + 0.0),
        _ => None,
    }
}
