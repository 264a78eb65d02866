//! Runs Go: this host's, or Debian's in a container that shares the cache's folder.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use crate::build_container::BuildContainer;
use crate::cache::{self, Cache};
use crate::oci::ARCHITECTURE;
use crate::tool::{from_conda, is_installed, output};

const SETTINGS: [(&str, &str); 6] = [
    // The user's Go may be set to another, or be one for Intel on a Mac.
    ("GOARCH", ARCHITECTURE),
    ("CGO_ENABLED", "0"),
    ("GOOS", "linux"),
    // A module that needs a newer Go fetches it.
    ("GOTOOLCHAIN", "auto"),
    // The compiler would spend much of its time on collecting garbage.
    ("GOGC", "400"),
    ("GOMEMLIMIT", "1500MiB"),
];
/// The copy saves every later container from installing it.
const INSTALL: &str = r#"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends golang-go ca-certificates >/dev/null
    rm -rf "$1/root"
    cp --recursive --dereference "$(go env GOROOT)" "$1/root"
    cp /etc/ssl/certs/ca-certificates.crt "$1"
    chown --recursive --reference "$1" "$1""#;
/// As the owner of the cache, who must be able to move and delete what it makes.
const RUN: &str = r#"
    export HOME="$1" SSL_CERT_FILE="$1/ca-certificates.crt" SSL_CERT_DIR="$1/own" PATH="$1/root/bin:$PATH"
    cd "$2"
    shift 2
    exec setpriv --reuid "$(stat -c %u ~)" --regid "$(stat -c %g ~)" --clear-groups env "$@""#;

pub enum Go {
    Here(PathBuf),
    InContainer { container: Box<BuildContainer>, home: PathBuf },
}

impl Go {
    /// It can work in the cache, and in `checkout`.
    pub async fn find(cache: &Cache, checkout: Option<&Path>, announce: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        if is_installed("go") {
            return Ok(Self::Here("go".into()));
        }
        if is_installed("micromamba") {
            return Ok(Self::Here(from_conda(cache, "go", "go-nocgo", announce).await?.join("go")));
        }
        let (home, shared) =
            (cache.root().join("go-in-container"), Vec::from_iter(checkout.into_iter().chain([cache.root()])));
        let container = BuildContainer::start(cache, &shared, announce).await;
        let container = container.context("this host has no Go, so it runs in a container that shares the cache")?;
        let install = async {
            announce("fetching Go from Debian, in a container");
            container.container().sh_unbounded(INSTALL, &[&home.to_string_lossy()]).await.context("cannot fetch Go")?;
            Ok(())
        };
        cache::install_once(&home, install).await?;
        // A company's proxy has an authority of its own.
        if let Some(authorities) = rollcage_engine::environment::folder("SSL_CERT_FILE") {
            fs::create_dir_all(home.join("own"))?;
            fs::write(home.join("own/authorities.crt"), fs::read(authorities).context("cannot read SSL_CERT_FILE")?)?;
        }
        Ok(Self::InContainer { container: container.into(), home })
    }

    /// Returns what it prints.
    pub async fn run(
        &self,
        folder: &Path,
        variables: &[(&str, &str)],
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String> {
        let variables = [&SETTINGS, variables].concat();
        match self {
            Self::Here(go) => output(Command::new(go).current_dir(folder).envs(variables).args(arguments)).await,
            Self::InContainer { container, home } => {
                let mut words = Vec::from([home, folder].map(|path| path.to_string_lossy().into_owned()));
                words.extend(variables.iter().map(|(name, value)| format!("{name}={value}")).chain(["go".into()]));
                words.extend(arguments.into_iter().map(|word| word.as_ref().to_string_lossy().into_owned()));
                let words = Vec::from_iter(words.iter().map(String::as_str));
                container.container().sh_unbounded(RUN, &words).await.context("go failed in its container")
            }
        }
    }
}
