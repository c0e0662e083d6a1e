//! `Serialize` and `Deserialize`, for formats that describe themselves, such as JSON and YAML.

mod deserialize;
mod serialize;
