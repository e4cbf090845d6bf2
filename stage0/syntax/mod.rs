//! From files to one syntax tree. `loader::load` is the way in.

mod declarations;
mod expressions;
mod lexer;
pub mod loader;
mod operators;
mod parser;
mod paths;
mod patterns;
mod sugar;
pub mod terms;
pub mod tree;
mod types;
