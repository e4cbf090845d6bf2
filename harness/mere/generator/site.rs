//! A member of a recursive group, and the place in its body that is being written.

use super::types::Type;

/// One function of a group. Its first parameter, not listed, is the count.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub parameters: Vec<Type>,
    /// For a builder, the type of the items.
    pub result: Type,
}

/// Where a member's body is being written.
pub struct Site<'a> {
    /// The member that this one must call, which closes the cycle.
    pub next: &'a Member,
    pub count: &'a str,
    pub own: &'a Member,
    pub depth: usize,
}

impl Site<'_> {
    pub fn calls_itself(&self) -> bool {
        self.own.name == self.next.name
    }
}
