//! How often each repeated scenario passed.

use rollcage_judge::Verdict;

pub struct Repeats<'a> {
    pub name: &'a str,
    pub passed: usize,
    pub runs: usize,
}

/// In the order of their first runs.
pub fn repeats(verdicts: &[Verdict]) -> Vec<Repeats<'_>> {
    let mut counts: Vec<Repeats<'_>> = Vec::new();
    for verdict in verdicts.iter().filter(|verdict| verdict.repetition.is_some()) {
        let passed = usize::from(verdict.passed);
        match counts.iter_mut().find(|count| count.name == verdict.name) {
            Some(count) => (count.passed, count.runs) = (count.passed + passed, count.runs + 1),
            None => counts.push(Repeats { name: &verdict.name, passed, runs: 1 }),
        }
    }
    counts
}
