//! `Serialize` and `Deserialize`, for formats that describe themselves, such as JSON and YAML.

pub mod as_text;
mod deserialize;
mod serialize;
