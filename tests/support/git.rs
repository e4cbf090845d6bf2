//! A folder as a git repository.

use super::{Folder, finish};

impl Folder {
    /// Runs git here, and gives what it prints.
    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        let settings = ["user.name=A", "user.email=a@example.org", "protocol.file.allow=always"];
        let mut command = self.program("git");
        command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(shlex::split(words).unwrap());
        finish(&mut command).exits(0).stdout.trim_end().to_owned()
    }

    /// Commits all that is here, in a new repository if there is none, and gives the hash.
    #[track_caller]
    pub fn commit(&self, subject: &str) -> String {
        // The scratch folder itself may lie in a repository, which is not the one that is meant.
        if !self.root.ancestors().take(2).any(|folder| folder.join(".git").exists()) {
            self.git("init --initial-branch main");
        }
        self.git("add --all");
        self.git(&format!("commit --allow-empty --message '{subject}'"));
        self.git("rev-parse HEAD")
    }
}
