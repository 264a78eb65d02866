//! Bootstrap tokens.

use rand::seq::IndexedRandom;
use serde_json::{Value, json};

pub fn new_token() -> String {
    let random = |length| -> String {
        (0..length)
            .filter_map(|_| b"abcdefghijklmnopqrstuvwxyz0123456789".choose(&mut rand::rng()))
            .map(|c| *c as char)
            .collect()
    };
    format!("{}.{}", random(6), random(16))
}

/// The Secret that makes a bootstrap token valid.
pub fn token_secret(token: &str, expiry: jiff::Timestamp) -> anyhow::Result<Value> {
    let (id, secret) = token.split_once('.').ok_or(anyhow::anyhow!("the token is malformed"))?;
    Ok(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": format!("bootstrap-token-{id}")},
        "type": "bootstrap.kubernetes.io/token",
        "stringData": {
            "token-id": id,
            "token-secret": secret,
            "expiration": format!("{expiry:.3}"),
            "usage-bootstrap-authentication": "true",
            "usage-bootstrap-signing": "true",
            "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
        },
    }))
}
