//! From the syntax tree to the typed tree. `infer::infer` is the way in.

mod annotations;
mod data;
mod declare;
mod definitions;
mod expressions;
pub mod infer;
mod patterns;
mod print;
pub mod store;
pub mod typed;
pub mod unify;
