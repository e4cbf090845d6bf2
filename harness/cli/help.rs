//! The command in; out, the same with a `--help` that lists the subcommands by job.

use clap::Command;

/// In the order of the table of subcommands.
const JOBS: [(&str, &[&str]); 6] = [
    ("Check a compiler", &["bootstrap", "verify", "probe", "bless"]),
    ("Find a fault", &["diff", "bisect", "reduce"]),
    ("Review a change", &["compare", "audit"]),
    ("Strengthen the gate", &["coverage", "mutate", "fuzz"]),
    ("Work with Mere programs", &["run", "build", "check", "explain", "bench"]),
    ("Set up", &["init", "record", "cache", "completions"]),
];

/// Clap gives one command one heading for its subcommands. So it lays out each job as a command of
/// its own, and those lists go into the template.
pub(super) fn grouped(command: Command) -> Command {
    let list = |(heading, names): (&'static str, &[&str])| {
        let members = command.get_subcommands().filter(|member| names.contains(&member.get_name()));
        let job = Command::new(heading).subcommand_help_heading(heading).subcommands(members.cloned());
        let mut job = job.disable_help_flag(true).disable_help_subcommand(true).help_template("{all-args}");
        format!("{}\n", job.render_help().ansi())
    };
    let (lists, style) = (JOBS.map(list).concat(), *command.get_styles().get_header());
    let options = format!("{style}Options:{style:#}\n{{options}}{{after-help}}");
    command.help_template(format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{lists}{options}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::CommandLine;

    #[test]
    fn each_command_is_listed_once_under_its_job() {
        let command = CommandLine::command();
        let names = Vec::from_iter(command.get_subcommands().map(Command::get_name));
        assert_eq!(names, JOBS.map(|(_, names)| names).concat());
        let help = grouped(command).render_help().to_string();
        assert!(help.contains("\n\nFind a fault:\n  diff ") && help.contains("\n\nOptions:\n"), "{help}");
    }
}
