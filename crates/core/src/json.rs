//! Values as JSON, and the names of enum values.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Appends `value` as one line of JSON.
pub fn push_json_line(value: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(&mut *out, value)
        .expect("our types have string keys, and writing to memory cannot fail");
    out.push(b'\n');
}

/// The name of an enum value, as flags, config files and datasets spell it.
pub fn name_of(value: &impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(Value::String(name)) => name,
        _ => String::new(),
    }
}

/// The inverse of [`name_of`].
pub fn value_of_name<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}
