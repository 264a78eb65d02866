//! Bootstrap data: the part of cloud-init's cloud-config that a machine honours.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use rollcage_cluster::machine::Bootstrap;
use rollcage_core::cluster_api::instance_data;
use rollcage_core::scenario::CloudInit;
use rollcage_engine::{Archive, Container};
use serde::Deserialize;
use serde_json::Value;

const INIT_CONFIGURATION: &str = "/run/kubeadm/kubeadm.yaml";
const STAGED: &str = "/etc/rollcage/cloud-init";

#[derive(Debug, PartialEq, Eq)]
pub struct CloudConfig {
    pub files: Vec<File>,
    pub commands: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub content: Vec<u8>,
    pub owner: String,
    pub permissions: String,
    pub append: bool,
    /// Whether the content is still compressed with gzip.
    pub compressed: bool,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    write_files: Vec<WrittenFile>,
    #[serde(default)]
    runcmd: Vec<String>,
    #[serde(flatten)]
    others: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    path: String,
    content: Option<String>,
    encoding: Option<String>,
    owner: Option<String>,
    permissions: Option<String>,
    #[serde(default)]
    append: bool,
}

impl CloudConfig {
    /// Fails on anything that would have to be passed over.
    pub fn read(data: &str, name: &str, address: Ipv4Addr) -> Result<Self> {
        let data = match data.strip_prefix("## template: jinja\n") {
            Some(template) => instance_data::render(template, name, address).map_err(|cause| anyhow!(cause))?,
            None => data.into(),
        };
        ensure!(data.starts_with("#cloud-config"), "it is not cloud-config");
        // The parser's own message would quote the data, which holds the cluster's keys.
        let document: Value = serde_saphyr::from_str(&data).map_err(|_| anyhow!("it is not valid YAML"))?;
        let Document { write_files, runcmd, others } = serde_json::from_value(document)?;
        if let Some(module) = others.keys().next() {
            bail!("it uses `{module}`, and machines run only write_files and runcmd");
        }
        Ok(Self { files: write_files.into_iter().map(File::decode).collect::<Result<_>>()?, commands: runcmd })
    }

    /// Cluster API's types have no place for the kubelet's and kube-proxy's configuration.
    pub fn add_to_init_configuration(&mut self, documents: &[Value]) {
        for file in self.files.iter_mut().filter(|file| file.path == INIT_CONFIGURATION) {
            file.content.extend(documents.iter().flat_map(|document| format!("\n---\n{document:#}\n").into_bytes()));
        }
    }

    /// Writes its files to the machine, and returns what is left to run.
    pub async fn install(self, machine: &Container, on_failure: CloudInit) -> Result<Bootstrap> {
        self.write_files(machine).await?;
        Ok(Bootstrap { files: Vec::new(), commands: self.commands, on_failure })
    }

    /// The engine cannot write into a machine's /run, so the files are put beside it first.
    async fn write_files(&self, machine: &Container) -> Result<()> {
        let (mut staged, mut args) = (Archive::default(), Vec::new());
        for (index, file) in self.files.iter().enumerate() {
            let source = format!("{STAGED}/{index}");
            staged.add(&source, 0o600, file.content.clone());
            let (reader, append) = (if file.compressed { "zcat" } else { "cat" }, if file.append { "yes" } else { "" });
            args.extend([&source, reader, &file.path, append, &file.permissions, &file.owner].map(String::from));
        }
        machine.upload("/", staged).await?;
        let script = r#"
            while [ $# -gt 0 ]; do
              mkdir -p -- "$(dirname -- "$3")"
              [ "$4" ] || : >"$3"
              "$2" <"$1" >>"$3"
              chmod -- "$5" "$3"
              chown -- "$6" "$3"
              rm "$1"
              shift 6
            done"#;
        machine.sh(script, &args.iter().map(String::as_str).collect::<Vec<_>>()).await.map(drop).context("write_files")
    }
}

impl File {
    fn decode(file: WrittenFile) -> Result<Self> {
        let (text, encoding) = (file.content.unwrap_or_default(), file.encoding.unwrap_or_default());
        let content = match encoding.as_str() {
            "" => text.into_bytes(),
            "base64" | "gzip+base64" => {
                let decoded = base64::prelude::BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                decoded.with_context(|| format!("{} is not in base64", file.path))?
            }
            other => bail!("{} has the encoding `{other}`; use base64 or gzip+base64", file.path),
        };
        Ok(Self {
            path: file.path,
            content,
            owner: file.owner.unwrap_or("root:root".into()),
            permissions: file.permissions.unwrap_or("0644".into()),
            append: file.append,
            compressed: encoding.starts_with("gzip"),
        })
    }
}
