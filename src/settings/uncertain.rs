//! The value of `retry-uncertain`.

use serde::Deserialize;

/// The creates that are repeated although that may make a second object.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum RetryUncertain {
    All,
    Types(Vec<String>),
}

impl RetryUncertain {
    pub const NONE: Self = Self::Types(Vec::new());

    /// None unless each is written as a resource type.
    pub(super) fn of_types<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let is_type = |name: &str| name.contains('_') && crate::model::is_identifier(name);
        let types = names.map(|name| is_type(name).then(|| name.to_owned()));
        types.collect::<Option<_>>().map(Self::Types)
    }

    /// Whether a duplicate of this type is acceptable. Old engines name no type in their errors.
    pub fn allows(&self, resource_type: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Types(types) => types.iter().any(|name| Some(&**name) == resource_type),
        }
    }
}

impl From<bool> for RetryUncertain {
    fn from(is_on: bool) -> Self {
        if is_on { Self::All } else { Self::NONE }
    }
}

impl TryFrom<toml::Value> for RetryUncertain {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let listed = value.as_array().and_then(|names| {
            Self::of_types(names.iter().map(|name| name.as_str().unwrap_or_default()))
        });
        (value.as_bool().map(Self::from).or(listed))
            .ok_or("give true, false or a list of resource types, such as [\"aws_route_table\"]")
    }
}

/// As `.tfw.toml` spells it.
impl std::fmt::Display for RetryUncertain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::All => f.write_str("true"),
            Self::Types(types) => write!(f, "{types:?}"),
        }
    }
}
