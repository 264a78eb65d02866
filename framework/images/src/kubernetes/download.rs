//! Downloads a release's official programs, from Kubernetes' own site or from a mirror of it.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rollcage_core::release::Version;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{SOURCE, absent};
use crate::builder::Builder;
use crate::layer::{NODE_PROGRAMS, POD_PROGRAMS, digest};
use crate::oci::ARCHITECTURE;

const OFFICIAL: &str = "https://dl.k8s.io/release";
const ANSWER_LIMIT: Duration = Duration::from_secs(30);
const FILE_LIMIT: Duration = Duration::from_secs(30 * 60);

pub(super) struct Site {
    pub base: String,
    agent: Agent,
}

impl Builder<'_> {
    pub(super) async fn download(&self, site: Site, version: Version, into: &Path) -> Result<()> {
        (self.announce)(&format!("downloading Kubernetes {version} from {}", site.base));
        let into = into.to_owned();
        tokio::task::spawn_blocking(move || site.download(version, &into)).await?
    }
}

impl Site {
    pub fn official() -> Self {
        Self::mirror(OFFICIAL)
    }

    pub fn mirror(url: &str) -> Self {
        rollcage_engine::choose_cryptography();
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(ANSWER_LIMIT))
            .timeout_recv_response(Some(ANSWER_LIMIT))
            .timeout_recv_body(Some(FILE_LIMIT));
        Self { base: url.trim_end_matches('/').into(), agent: config.build().into() }
    }

    pub fn is_mirror(&self) -> bool {
        self.base != OFFICIAL
    }

    /// `None` if there is no such file. The site has each both at its root and under `release`, and a mirror either.
    fn get(&self, path: &str) -> Result<Option<Body>> {
        let folders = if self.base.ends_with("/release") { &[""][..] } else { &["", "/release"] };
        for url in folders.iter().map(|folder| format!("{}{folder}/{path}", self.base)) {
            match self.agent.get(&url).call() {
                Err(ureq::Error::StatusCode(404)) => {}
                answer => {
                    let failure = || format!("cannot download {url} ({SOURCE} names a mirror, or `go` to build it)");
                    return Ok(Some(answer.with_context(failure)?.into_body()));
                }
            }
        }
        Ok(None)
    }

    fn first_word(&self, path: &str) -> Result<Option<String>> {
        let text = self
            .get(path)?
            .map(|mut body| body.read_to_string())
            .transpose()
            .with_context(|| format!("cannot read {path}"))?;
        Ok(text.map(|text| text.split_whitespace().next().unwrap_or_default().to_lowercase()))
    }

    fn download(&self, version: Version, into: &Path) -> Result<()> {
        for (index, name) in NODE_PROGRAMS.iter().chain(&POD_PROGRAMS).enumerate() {
            let (path, file) = (format!("v{version}/bin/linux/{ARCHITECTURE}/{name}"), into.join(name));
            let lacks = |path: &str| format!("{} has no {path}", self.base);
            let mut body = match self.get(&path)? {
                None if index == 0 => {
                    return Err(absent(version, &format!("at {}", self.base), &self.newest_near(version)));
                }
                body => body.with_context(|| lacks(&path))?,
            };
            std::io::copy(&mut body.as_reader(), &mut File::create(&file)?)
                .with_context(|| format!("cannot download {path}"))?;
            let checksum = format!("{path}.sha256");
            let published = self.first_word(&checksum)?.with_context(|| lacks(&checksum))?;
            ensure!(digest(&file)? == published, "{}: {path} does not match its checksum", self.base);
        }
        Ok(())
    }

    /// The site has no list, and only says which is the newest of each minor.
    fn newest_near(&self, version: Version) -> Vec<Version> {
        let of_minor = |kind: &str| format!("{kind}-{}.{}.txt", version.major, version.minor);
        let markers = [of_minor("stable"), of_minor("latest"), "stable.txt".into()];
        markers.iter().filter_map(|marker| self.first_word(marker).ok()??.parse().ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use sha2::{Digest, Sha256};

    use super::*;

    const VERSION: Version = Version::new(1, 36, 8);

    fn path_of(name: &str) -> String {
        format!("/release/v{VERSION}/bin/linux/{ARCHITECTURE}/{name}")
    }

    /// A mirror on loopback with one release, in which each program holds its name.
    fn mirror(change: impl FnOnce(&mut BTreeMap<String, String>)) -> Site {
        let mut files = BTreeMap::from([("/release/stable-1.36.txt".into(), format!("v{VERSION}\n"))]);
        for name in NODE_PROGRAMS.iter().chain(&POD_PROGRAMS) {
            files.insert(path_of(name), name.to_string());
            files.insert(path_of(&format!("{name}.sha256")), format!("{:x}\n", Sha256::digest(name)));
        }
        change(&mut files);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let found = files.get(request[0].split(' ').nth(1).unwrap());
                let (status, body) = found.map_or((404, ""), |body| (200, body));
                let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}", body.len());
                write!(client, "{head}\r\n\r\n{body}").unwrap();
            }
        });
        Site::mirror(&url)
    }

    #[test]
    fn each_program_is_downloaded() {
        let folder = tempfile::tempdir().unwrap();
        mirror(|_| {}).download(VERSION, folder.path()).unwrap();
        for name in NODE_PROGRAMS.iter().chain(&POD_PROGRAMS) {
            assert_eq!(std::fs::read_to_string(folder.path().join(name)).unwrap(), *name);
        }
    }

    #[test]
    fn a_changed_program_a_missing_checksum_and_a_missing_version_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        for (site, version, cause) in [
            (mirror(|files| drop(files.insert(path_of("kubelet"), "other".into()))), VERSION, "does not match"),
            (mirror(|files| drop(files.remove(&path_of("kubelet.sha256")))), VERSION, "has no v1.36.8/bin"),
            (mirror(|_| {}), Version::new(1, 36, 99), "the nearest is 1.36.8"),
        ] {
            let refusal = site.download(version, folder.path()).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
