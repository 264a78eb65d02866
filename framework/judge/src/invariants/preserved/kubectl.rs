//! Reads from a scenario's command which objects it has kubectl delete or change.

use rollcage_core::history::Stock;

const VERBS: [&str; 3] = ["delete", "patch", "edit"];
/// The flags of those verbs whose value may be the next word.
const VALUED: [&str; 16] = [
    "-n",
    "--namespace",
    "--kubeconfig",
    "--context",
    "-s",
    "--server",
    "--as",
    "--request-timeout",
    "--timeout",
    "--grace-period",
    "--type",
    "-p",
    "--patch",
    "--patch-file",
    "-o",
    "--output",
];

/// One call, as in `kubectl -n shop delete pdb ledger`.
struct Order<'a> {
    namespace: &'a str,
    /// The kind and the name of each object.
    objects: Vec<(&'a str, &'a str)>,
}

pub struct Orders<'a>(Vec<Order<'a>>);

impl<'a> Orders<'a> {
    pub fn in_commands(commands: &[&'a str]) -> Self {
        let lines = commands.iter().flat_map(|command| {
            let mut last = ' ';
            command.split(move |next| std::mem::replace(&mut last, next) != '\\' && ";&|\n".contains(next))
        });
        Self(lines.filter_map(Order::of).collect())
    }

    /// Whether one of them is for this object of the stock, such as `objects/secrets/shop/db`.
    pub fn cover(&self, object: &str, stock: &Stock) -> bool {
        let (resource, namespace, name) = match Vec::from_iter(object.split('/'))[..] {
            [_, resource, name] => (resource, None, name),
            [_, resource, namespace, name] => (resource, Some(namespace), name),
            _ => return false,
        };
        // Only the shell knows what a variable holds.
        let is_here =
            |order: &&Order| namespace.is_none_or(|it| it == order.namespace || order.namespace.contains('$'));
        let mut objects = self.0.iter().filter(is_here).flat_map(|order| &order.objects);
        objects.any(|(kind, named)| *named == name && stands_for(kind, resource, stock))
    }
}

impl<'a> Order<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'', '\\', ')']));
        let mut words = words.filter(|word| !word.is_empty());
        // A variable may stand for kubectl, with any namespace.
        let program = words.find(|word| word.ends_with("kubectl") || word.starts_with('$'))?;
        let mut namespace = if program.ends_with("kubectl") { "default" } else { program };
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let value = if VALUED.contains(&word) { words.next() } else { word.split_once('=').map(|flag| flag.1) };
            match word.split('=').next() {
                Some("-n" | "--namespace") => namespace = value?.trim_matches(['"', '\'']),
                _ if word.starts_with("-n") => namespace = &word[2..],
                _ if word.starts_with('-') => {}
                _ => arguments.push(word),
            }
        }
        let arguments = &arguments[arguments.iter().position(|word| VERBS.contains(word))? + 1..];
        let (kinds, names) = arguments.split_first()?;
        let objects = match kinds.contains('/') {
            true => arguments.iter().filter_map(|word| word.split_once('/')).collect(),
            false => kinds.split(',').flat_map(|kind| names.iter().map(move |name| (kind, *name))).collect(),
        };
        Some(Self { namespace, objects })
    }
}

/// As `deploy`, `Deployment.apps` and `deployments.v1.apps` do for `deployments.apps`.
fn stands_for(kind: &str, resource: &str, stock: &Stock) -> bool {
    let kind = kind.to_lowercase();
    let [(name, qualifier), (plural, group)] = [&kind, resource].map(|it| it.split_once('.').unwrap_or((it, "")));
    let is_alias = stock.aliases.get(resource).is_some_and(|aliases| aliases.iter().any(|alias| alias == name));
    let unversioned = qualifier.split_once('.').map(|(_, group)| group);
    (name == plural || is_alias) && (group.starts_with(qualifier) || unversioned == Some(group))
}
