//! What the benchmark is asked to measure.

use std::path::PathBuf;
use std::str::FromStr;

/// A part of the benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// Generated code, beside ocamlopt and the peers.
    Programs,
    /// `tail_mod_cons` and `stackless`, beside plain recursion.
    Recursion,
    /// The compiler's own speed, and that of the everyday commands.
    Compiler,
    /// Time and memory for ten times the input.
    Scaling,
}

/// What to measure.
pub struct Plan {
    /// The parts; none means all of them.
    pub parts: Vec<Part>,
    /// The folder of the programs.
    pub folder: PathBuf,
    /// Only rows whose names contain this.
    pub filter: String,
    /// How many runs each median is taken from.
    pub runs: usize,
    /// Other Mere compilers.
    pub peers: Vec<Peer>,
    /// The `fixpoint` command, which times each process and runs each module.
    pub command: PathBuf,
}

impl Plan {
    /// Whether `part` is to be measured.
    pub fn takes(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }
}

/// Another Mere compiler: `NAME=COMMAND`, where the command builds `{input}` into `{output}`.
#[derive(Clone, Debug)]
pub struct Peer {
    pub(super) name: String,
    pub(super) words: Vec<String>,
}

impl FromStr for Peer {
    type Err = String;

    fn from_str(text: &str) -> Result<Peer, String> {
        let (name, command) = text.split_once('=').ok_or("write a peer as NAME=COMMAND")?;
        let words = shlex::split(command).ok_or("the command has an unclosed quotation")?;
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err("write a peer as NAME=COMMAND, where NAME is one word".to_owned());
        }
        match ["{input}", "{output}"].iter().find(|mark| !command.contains(**mark)) {
            Some(mark) => Err(format!("the command must mention {mark}")),
            None => Ok(Peer { name: name.to_owned(), words }),
        }
    }
}
