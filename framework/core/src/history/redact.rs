//! Keeps keys and tokens out of everything that is saved.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

/// Each group keeps the label before a secret, so that a log still says what stood there.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        // What is left of one in a log that has lost its start.
        r"\A[A-Za-z0-9+/=\s]*-----END [A-Z ]*PRIVATE KEY-----",
        // One in a Secret, where base64 hides its first line, and a service account's token there.
        r"(?:LS0tLS1CRUdJTiB(?:SU0Eg|FQyBQ|QUklW)|ZXlKaGJHY2lP)[A-Za-z0-9+/=]*",
        // kubeadm prints a certificate key on a line of its own.
        r"(?mR:^[0-9a-f]{64}$)",
        // A bootstrap token. Its first half is a public ID.
        r"((?-u:\b)[a-z0-9]{6}\.)[a-z0-9]{16}(?-u:\b)",
        r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
        r#"((?:client-key-data|token-secret|certificate-key|certificateKey)[\\"':= ]+)[A-Za-z0-9+/=]{16,}"#,
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

pub fn redact(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, "${1}${2}[redacted]")
}

/// Serializes `value` on one line, with every string in it redacted.
pub fn redacted_json(value: &impl Serialize) -> serde_json::Result<String> {
    let line = serde_json::to_string(value)?;
    // An escape such as \n would hide the word boundary before a token.
    if !line.contains('\\') && !SECRET.is_match(&line) {
        return Ok(line);
    }
    let mut value = serde_json::to_value(value)?;
    redact_strings(&mut value);
    serde_json::to_string(&value)
}

fn redact_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => fields.values_mut().for_each(redact_strings),
        _ => {}
    }
}
