//! Work for each node: a new pod, its logs, a command in it, and its way to a new Service and to the API.

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::future::{OptionFuture, try_join_all};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::AttachParams;
use rollcage_cluster::NAMESPACE;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::objects::{self, items, text};
use rollcage_core::history::Task;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::controllers::trouble;
use super::{Round, own};

/// Gives `fetch`, which is curl inside the network of the pod called `$1`.
const FROM_POD: &str = r#"
    pid=$(pgrep -o -f "^/bin/busybox sh .* $1\$") || { echo "the pod has no process" >&2; exit 1; }
    fetch() { nsenter --target "$pid" --net curl --silent --show-error --fail --noproxy '*' --max-time 2 --output /dev/null "$@"; }
"#;
/// A Service picks one of its pods at random.
const REACH_SERVICE: &str = r#"fetch --header 'Connection: close' --fail-early "http://$2/hostname?[1-6]""#;
const LOOK_UP: &str = r#"
    domain=$(awk '$1 == "search" { print $2 }' "/proc/$pid/root/etc/resolv.conf")
    timeout 2 nsenter --target "$pid" --net --mount /bin/busybox nslookup -type=a "$2.$domain""#;
/// In an image, /var/run may be a link that leads out of it when it is followed from here.
const REACH_API: &str = r#"
    cd "/proc/$pid/root"
    cd run/secrets/kubernetes.io/serviceaccount 2>/dev/null || cd var/run/secrets/kubernetes.io/serviceaccount
    host=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^KUBERNETES_SERVICE_HOST=//p')
    fetch --cacert ca.crt --header "Authorization: Bearer $(cat token)" --header 'Connection: close' --fail-early "https://$host/api?[1-6]""#;

impl Round<'_> {
    fn pod_name(&self, machine: &Machine) -> String {
        format!("{}-{}", self.name, machine.name)
    }

    pub(super) fn pod_path(&self, machine: &Machine) -> String {
        format!("{}/{}", own("api/v1", "pods"), self.pod_name(machine))
    }

    pub(super) async fn start_pod(&self, machine: &Machine) -> Result<()> {
        let (name, place) =
            (self.pod_name(machine), json!({"nodeName": machine.node, "tolerations": [{"operator": "Exists"}]}));
        let spec = self.pod_spec(place, "echo started; while :; do busybox sleep 3600; done", &name);
        self.create(&own("api/v1", "pods"), &json!({"metadata": {"name": name}, "spec": spec})).await?;
        let runs = |pod: &Value| {
            ensure!(pod["status"]["containerStatuses"][0]["ready"] == true, "{}", trouble(pod));
            Ok(())
        };
        let Err(error) = self.await_object(&self.pod_path(machine), runs).await else { return Ok(()) };
        // Only an event says why a pod has no sandbox.
        let path = format!("{}?fieldSelector=type%3DWarning,involvedObject.name%3D{name}", own("api/v1", "events"));
        let events: Value = objects::get(&self.api, &path).await.unwrap_or_default();
        Err(items(&events["items"]).last().map_or(error, |event| anyhow!("{}", text(&event["message"]))))
    }

    pub(super) async fn try_pod(&self, machine: &Machine, service: Option<&str>) {
        let name = self.pod_name(machine);
        let from_pod = async |script: &str, target: &str| {
            let (script, args) = (format!("{FROM_POD}{script}"), [&name, target]);
            self.persist(|| machine.container.sh(&script, &args)).await
        };
        tokio::join!(
            self.task(Task::Logs, Some(machine), self.through_each_server(|pods| read_logs(pods, &name))),
            self.task(Task::Exec, Some(machine), self.through_each_server(|pods| run_command(pods, &name))),
            self.task(Task::ApiFromPod, Some(machine), from_pod(REACH_API, "")),
            OptionFuture::from(service.map(|_| self.task(Task::Dns, Some(machine), from_pod(LOOK_UP, &self.name)))),
            OptionFuture::from(service.map(|service| self.task(
                Task::Service,
                Some(machine),
                from_pod(REACH_SERVICE, service)
            ))),
        );
    }

    /// Each API server has its own credentials for kubelets.
    async fn through_each_server<F: Future<Output = Result<()>>>(&self, attempt: impl Fn(Api<Pod>) -> F) -> Result<()> {
        let through = async |(server, client): (&Machine, kube::Client)| {
            let pods = Api::namespaced(client, NAMESPACE);
            self.persist(|| attempt(pods.clone())).await.with_context(|| format!("through {}", server.name))
        };
        try_join_all(self.servers()?.into_iter().map(through)).await.map(drop)
    }
}

async fn read_logs(pods: Api<Pod>, name: &str) -> Result<()> {
    let logs = pods.logs(name, &Default::default()).await?;
    ensure!(logs.contains("started"), "the log lacks what the pod has printed");
    Ok(())
}

async fn run_command(pods: Api<Pod>, name: &str) -> Result<()> {
    let mut process = pods.exec(name, ["/bin/busybox", "echo", "ran"], &AttachParams::default().stderr(false)).await?;
    let mut output = String::new();
    process.stdout().context("the command has no output")?.read_to_string(&mut output).await?;
    if output == "ran\n" {
        return Ok(());
    }
    // A kubelet's refusal comes only once the stream is open.
    let status = process.take_status().context("the command has no status")?.await;
    bail!("the command printed {output:?}. {}", status.and_then(|status| status.message).unwrap_or_default())
}
