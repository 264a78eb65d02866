//! `index.html` in real Chromium.

mod binary;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use binary::{Folder, history};
use serde_json::{Value, json};

const MARKUP: &str = "<img src=x onerror=alert(1)></pre>";

/// A matrix of four recorded runs, of which one fails. It has a log line at the moment that quorum was lost.
fn write_report(folder: &Folder) {
    let cells =
        [("smoke-upgrade", "a", "x"), ("demo", "a", "y"), ("smoke-lost-quorum", "b", "x"), ("capi-short", "b", "z")];
    for (name, row, column) in cells {
        let text = history(name);
        let (first, rest) = text.split_once('\n').unwrap();
        let mut header: Value = serde_json::from_str(first).unwrap();
        header["cell"] = json!({"of": "grid", "values": [["down", row], ["across", column]]});
        header["scenario"]["expect"]["violation"] = json!([]);
        header["startedAt"] = "2026-01-01T00:00:00Z".into();
        folder.write(&format!("runs/{name}/history.jsonl"), format!("{header}\n{rest}"));
    }
    let (_, verdict) = rollcage_judge::judge(history("smoke-lost-quorum").as_bytes()).unwrap();
    let moment = "2026-01-01T00:00:00Z".parse::<jiff::Timestamp>().unwrap()
        + std::time::Duration::from_millis(verdict.violations[0].at_millis);
    folder
        .write("runs/smoke-lost-quorum/logs/cp2/a #1.log", format!("2026-01-01T00:00:01Z early\n{moment} {MARKUP}\n"));
    folder.run(&["report", "runs", "--out", "page"]).expect(1);
}

/// The four WebDriver calls that are needed. A client library would add 22 crates to every build of the tests.
struct Browser {
    driver: Child,
    _output: BufReader<ChildStdout>,
    session: String,
}

impl Browser {
    fn open(url: &str) -> Self {
        let mut driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(driver.stdout.take().unwrap());
        let port = |line: String| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned());
        let port = (&mut output).lines().map_while(Result::ok).find_map(port).unwrap();
        let mut browser = Self { driver, _output: output, session: format!("http://127.0.0.1:{port}/session") };
        let mut flags = vec!["--headless", "--window-size=1280,800", "--host-resolver-rules=MAP * ~NOTFOUND"];
        // Chromium's sandbox does not work for root.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let session =
            browser.post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({"url": url}));
        browser
    }

    fn curl(&self, path: &str, arguments: [&str; 2]) -> Vec<u8> {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", &format!("{}{path}", self.session)])
            .args(arguments)
            .output()
            .unwrap()
            .stdout
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let answer: Value = serde_json::from_slice(&self.curl(path, ["--json", &body.to_string()])).unwrap();
        assert!(answer["value"]["error"].is_null(), "{body}: {answer}");
        answer["value"].clone()
    }

    fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
    }

    /// The value of an expression, in which `it` is the element.
    fn ask(&self, selector: &str, expression: &str) -> Value {
        let script = format!("const it = document.querySelector(arguments[0]); return {expression}");
        self.post("/execute/sync", json!({"script": script, "args": [selector]}))
    }

    /// As it is shown.
    fn text(&self, selector: &str) -> String {
        let text = self.ask(selector, "it.checkVisibility() ? it.innerText : ''");
        Vec::from_iter(text.as_str().unwrap().split_whitespace()).join(" ")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.curl("", ["--request", "DELETE"]);
        let _ = (self.driver.kill(), self.driver.wait());
    }
}

#[test]
#[ignore = "needs Chromium: ./dev test --all"]
fn the_page_leads_from_the_verdict_to_the_moment_and_its_logs() {
    let folder = Folder::new();
    write_report(&folder);
    let page = Browser::open(&format!("file://{}", folder.path("page/index.html").display()));
    assert_eq!(page.text("header"), "Rollcage: FAILED 3 of 4 passed, 1 failed.");
    assert_eq!(page.text(".grid tr:nth-child(2)"), "b passed completed failed unsafe");

    page.click(".finding .logs summary");
    let excerpt = page.text(".finding .logs pre");
    assert!(excerpt.ends_with(MARKUP) && !excerpt.contains("early"), "{excerpt}");
    assert_eq!(page.ask("html", "document.images.length + performance.getEntriesByType('resource').length"), 0);
    let link = page.ask(".logs a", "it.href");
    assert!(link.as_str().unwrap().ends_with("/runs/smoke-lost-quorum/logs/cp2/a%20%231.log"), "{link}");

    let width = || page.ask(".lanes", "it.offsetWidth").as_f64().unwrap();
    let before = width();
    page.click(".zoom-16");
    assert_eq!((width() / before).round(), 16.0);
    let is_in_view = "(box => box.left >= 0 && box.left < innerWidth && box.top < innerHeight && box.bottom > 0)\
        (it.getBoundingClientRect())";
    assert_eq!(page.ask(".moment", is_in_view), false);
    page.click(".finding p a");
    assert_eq!(page.ask(".moment", is_in_view), true);

    // A cell opens its scenario, which is closed because it passed.
    assert_eq!(page.text("#demo .titles"), "");
    page.click(".grid a[href='#demo']");
    let (titles, lanes) = (page.text("#demo .titles"), page.text("#demo .lanes"));
    for title in ["rollout steps", "3. imagePull", "cp6", "etcd", "VIP holder", "failed requests", "latency"] {
        assert!(titles.contains(title), "{title} is not in {titles}");
    }
    for band in ["leader, term 3", "learner", "1.34.3", "vip (failover) on cp", "timeout"] {
        assert!(lanes.contains(band), "{band} is not in {lanes}");
    }
}
