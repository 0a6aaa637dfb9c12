//! The inputs of a resource, by the argument that reads them.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::plan::{Reference, Segment};

/// A file of the configuration, and a line of it.
pub type SourceLine = (String, u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Input {
    /// An attribute of a resource or a data source, or the whole of it.
    Object {
        reference: Reference,
        attribute: Option<String>,
    },
    File(FileRead),
    /// A function such as `timestamp`, whose result is new in every plan.
    ChangingFunction(String),
}

/// A call of `file`, or of another function that reads files.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileRead {
    /// The path from the root module. None where it could not be worked out.
    pub path: Option<PathBuf>,
    /// Whether the call asks if the file is there, and not what it holds.
    pub is_by_name: bool,
    pub call: SourceLine,
}

/// The inputs of one instance.
#[derive(Debug, Clone, Default)]
pub struct ResourceInputs {
    pub arguments: Vec<Argument>,
    /// The inputs of `count` and `for_each`, in the block and in the module calls above it.
    pub instances: Vec<Input>,
    /// The inputs of `depends_on`, in the block and in the module calls above it, and of
    /// `replace_triggered_by`.
    pub dependencies: Vec<Input>,
    /// The arguments of the provider's blocks.
    pub provider: Vec<Argument>,
}

/// An argument, or a member of a block or an object that is written out in the resource.
#[derive(Debug, Clone, Default)]
pub struct Argument {
    /// Its path without indexes, which differ between the source and a plan.
    pub keys: Vec<String>,
    pub inputs: Vec<Input>,
    /// Where each input is named, which may be in a local or in another module.
    pub lines: HashMap<Input, SourceLine>,
}

impl ResourceInputs {
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        let arguments = self.arguments.iter().flat_map(|argument| &argument.inputs);
        (arguments.chain(&self.instances).chain(&self.dependencies)).chain(self.provider_inputs())
    }

    pub fn provider_inputs(&self) -> impl Iterator<Item = &Input> {
        self.provider.iter().flat_map(|setting| &setting.inputs)
    }

    /// The arguments that set the attribute at `path`, or a part of it.
    pub fn arguments_at<'a>(&'a self, path: &'a [Segment]) -> impl Iterator<Item = &'a Argument> {
        self.arguments.iter().filter(move |argument| {
            let keys = path.iter().filter_map(|segment| match segment {
                Segment::Key(key) => Some(key),
                Segment::Index(_) => None,
            });
            keys.zip(&argument.keys).all(|(a, b)| a == b)
        })
    }
}
