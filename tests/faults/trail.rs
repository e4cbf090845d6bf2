//! A faulty copy and the advice of its `verify` in; out, all that is printed on following that to its end.

use crate::support::Folder;

const END: &str = "the tools can go no further: ";

/// With `verify`, that makes three.
const MOST_COMMANDS: usize = 2;

/// Each command must work, find the fault, and advise something new.
pub fn follow(copy: &Folder, advice: &str) -> String {
    let (mut printed, mut commands, mut next) = (String::new(), Vec::new(), advice.to_owned());
    while !next.starts_with(END) {
        let command =
            next.strip_prefix("fixpoint ").unwrap_or_else(|| panic!("`{next}` is no command")).to_owned();
        assert!(!commands.contains(&command), "`{next}` comes round again:\n{printed}");
        assert!(commands.len() < MOST_COMMANDS, "`{next}` is one command too many:\n{printed}");
        let ran = copy.run(&command);
        printed += &format!("$ {next}\n{}", ran.exits(1).all());
        let advice = ran.stdout.lines().last().and_then(|line| line.strip_prefix("next: "));
        next = advice.unwrap_or_else(|| panic!("the trail stops without a word:\n{printed}")).to_owned();
        commands.push(command);
    }
    printed
}
