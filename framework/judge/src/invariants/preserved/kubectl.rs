//! Reads from a scenario's command which objects it has kubectl delete or change.

use std::collections::BTreeMap;

use rollcage_core::history::Stock;
use shlex::Shlex;

const VERBS: [&str; 6] = ["delete", "patch", "edit", "label", "annotate", "scale"];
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
struct Order {
    deletes: bool,
    namespace: String,
    /// The kind and the name of each object.
    objects: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Orders {
    orders: Vec<Order>,
    variables: BTreeMap<String, Vec<String>>,
}

impl Orders {
    pub fn in_commands(commands: &[&str]) -> Self {
        let mut orders = Self::default();
        commands.iter().for_each(|command| orders.read(command));
        orders
    }

    fn read(&mut self, script: &str) {
        for line in script.replace("\\\n", " ").lines() {
            let words = Vec::from_iter(Shlex::new(&line.replace([';', '&', '|'], " ; ")));
            words.split(|word| word == ";").for_each(|call| self.read_call(call));
        }
    }

    fn read_call(&mut self, words: &[String]) {
        for word in words {
            match word.split_once('=') {
                Some((name, value)) if name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                    self.variables.insert(name.into(), Shlex::new(value).collect());
                }
                // As after `sh -c`.
                _ if word.contains(' ') => self.read(word),
                _ => {}
            }
        }
        let expanded = words.iter().flat_map(|word| {
            let name = word.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
            name.and_then(|name| self.variables.get(name)).map_or(std::slice::from_ref(word), Vec::as_slice)
        });
        self.orders.extend(Order::of(expanded.map(|word| word.trim_end_matches([')', '}', '`']))));
    }

    /// Whether one of them is for this object of the stock, such as `objects/secrets/shop/db`.
    pub fn cover(&self, object: &str, is_gone: bool, stock: &Stock) -> bool {
        let (resource, namespace, name) = match Vec::from_iter(object.split('/'))[..] {
            [_, resource, name] => (resource, None, name),
            [_, resource, namespace, name] => (resource, Some(namespace), name),
            _ => return false,
        };
        // Only the shell knows what a variable from elsewhere holds.
        let is_here =
            |order: &&Order| namespace.is_none_or(|it| it == order.namespace || order.namespace.contains('$'));
        let orders = self.orders.iter().filter(is_here).filter(|order| order.deletes || !is_gone);
        let mut objects = orders.flat_map(|order| &order.objects);
        objects.any(|(kind, named)| named == name && stands_for(kind, resource, stock))
    }
}

impl Order {
    fn of<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<Self> {
        words.find(|word| word.to_lowercase().ends_with("kubectl"))?;
        let mut namespace = "default";
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let value = if VALUED.contains(&word) { words.next() } else { word.split_once('=').map(|flag| flag.1) };
            match word.split('=').next() {
                Some("-n" | "--namespace") => namespace = value?,
                Some("--dry-run") if value != Some("none") => return None,
                _ if word.starts_with("-n") => namespace = &word[2..],
                _ if word.starts_with('-') => {}
                _ => arguments.push(word),
            }
        }
        let (verb, arguments) = arguments[arguments.iter().position(|word| VERBS.contains(word))?..].split_first()?;
        let (kinds, names) = arguments.split_first()?;
        let objects: Vec<(&str, &str)> = match kinds.contains('/') {
            true => arguments.iter().filter_map(|word| word.split_once('/')).collect(),
            false => kinds.split(',').flat_map(|kind| names.iter().map(move |name| (kind, *name))).collect(),
        };
        let objects = objects.into_iter().map(|(kind, name)| (kind.into(), name.into())).collect();
        Some(Self { deletes: *verb == "delete", namespace: namespace.into(), objects })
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
