//! `${VARIABLES}`, as clusterctl fills them in.

pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Stands where a variable could not be filled in, followed by its index and a dash.
const MARKER: &str = "rollcage-unfilled-";
const DEEPEST: usize = 16;
/// Each costs a search to the end of its line, so past this many the rest of the line stays as it is.
const MOST_UNCLOSED: usize = 16;

pub fn is_unfilled(text: &str) -> bool {
    text.contains(MARKER)
}

/// The variables that could not be filled in. Only those in the part that is used are mistakes.
#[derive(Default)]
pub struct Unfilled(Vec<String>);

impl Unfilled {
    /// `file` goes before the number of a line in errors.
    pub fn substitute(&mut self, file: &str, text: &str, lookup: Lookup<'_>) -> String {
        let (lines, known) = (text.split_inclusive('\n').zip(1..), self.0.len());
        let filled = lines.map(|(line, number)| self.expand(line, number, lookup, 0)).collect();
        self.0[known..].iter_mut().for_each(|cause| cause.insert_str(0, file));
        filled
    }

    /// Why each that is left in `text` could not be filled in.
    pub fn causes_in(&self, text: &str) -> Vec<String> {
        let cause = |marked: &str| self.0.get(marked.split_once('-')?.0.parse::<usize>().ok()?).cloned();
        text.split(MARKER).skip(1).filter_map(cause).collect()
    }

    fn expand(&mut self, text: &str, line: usize, lookup: Lookup<'_>, depth: usize) -> String {
        let (mut expanded, mut rest, mut unclosed) = (String::new(), text, 0);
        while let Some((before, after)) = rest.split_once('$').filter(|_| depth < DEEPEST && unclosed < MOST_UNCLOSED) {
            expanded.push_str(before);
            if let Some((inside, after)) = braced(after) {
                expanded.push_str(&self.evaluate(inside, line, lookup, depth));
                rest = after;
            } else {
                unclosed += usize::from(after.starts_with('{'));
                // `$$` is how a template keeps a shell's own variable.
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        expanded + rest
    }

    fn evaluate(&mut self, inside: &str, line: usize, lookup: Lookup<'_>, depth: usize) -> String {
        let inside = inside.trim();
        let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
        let (name, operation) = inside.split_at(end);
        let default = [":=", ":-", "="].iter().find_map(|operator| operation.strip_prefix(operator));
        let cause = match (lookup(name), default) {
            (Some(value), Some(_)) if !value.is_empty() => return value,
            (_, Some(default)) => return self.expand(default, line, lookup, depth + 1),
            _ if !operation.is_empty() => {
                format!("`${{{inside}}}` is not supported; only a default is, as in ${{A:=b}}")
            }
            (Some(value), None) => return value,
            (None, None) => format!("${{{name}}} has no value; set it in `clusterApi.variables` or the environment"),
        };
        self.0.push(format!("line {line}: {cause}"));
        format!("{MARKER}{}-", self.0.len() - 1)
    }
}

/// Splits `{inside}after` at the brace that matches the first.
fn braced(text: &str) -> Option<(&str, &str)> {
    let (text, mut depth) = (text.strip_prefix('{')?, 1);
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}
