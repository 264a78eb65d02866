//! `index.html` as the binary writes it, and in real Chromium.

mod binary;

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use binary::{Folder, history};
use fantoccini::actions::{InputSource, MOUSE_BUTTON_LEFT, PointerAction, TouchActions};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

const MARKUP: &str = "<img src=x onerror=alert(1)></pre>";
const IS_IN_VIEW: &str = "(box => box.left >= 0 && box.left < innerWidth && box.top < innerHeight && box.bottom > 0)\
    (it.getBoundingClientRect())";
/// Whether it is in the part of its timeline that is scrolled to.
const IS_IN_WINDOW: &str = "((box, frame) => box.left >= frame.left && box.left <= frame.right)\
    (it.getBoundingClientRect(), it.closest('.window').getBoundingClientRect())";

/// A matrix of four recorded runs, of which two fail. One has a log line at the moment of its first finding.
fn write_report(folder: &Folder) {
    let cells =
        [("smoke-upgrade", "a", "x"), ("demo", "a", "y"), ("smoke-lost-quorum", "b", "x"), ("blind-rollout", "b", "z")];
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
        + Duration::from_millis(verdict.violations[0].at_millis);
    folder.write(
        "runs/smoke-lost-quorum/logs/cp2/etcd #1.log",
        format!("2026-01-01T00:00:01Z early\n{moment} {MARKUP}\n"),
    );
    folder.run(&["report", "runs", "--out", "page"]).expect(1);
}

/// The page of one run with these files, in which `$START` is its start and `$NOW` the moment of its first finding.
fn page_of(folder: &Folder, recorded: &str, files: &[(&str, &str)]) -> String {
    let (header, verdict) = rollcage_judge::judge(history(recorded).as_bytes()).unwrap();
    let start = header.started_at.parse::<jiff::Timestamp>().unwrap();
    let now = start + Duration::from_millis(verdict.violations[0].at_millis);
    folder.write("run/history.jsonl", history(recorded));
    for (name, text) in files {
        let text = text.replace("$NOW", &now.to_string()).replace("$START", &start.to_string());
        folder.write(&format!("run/{name}"), text);
    }
    folder.run(&["report", "run", "--out", "page"]).expect(if verdict.passed { 0 } else { 1 });
    folder.read("page/index.html")
}

fn links(page: &str) -> Vec<&str> {
    page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

#[test]
fn every_link_leads_to_something_that_exists() {
    let saved = ["scenario.yaml", "logs/cluster/pods.txt", "logs/cluster/events.txt", "logs/cp1/manifest-etcd.yaml"];
    for files in [&saved[..], &[]] {
        let folder = Folder::new();
        let page = page_of(&folder, "blind-rollout", &Vec::from_iter(files.iter().map(|name| (*name, ""))));
        for link in links(&page) {
            match link.strip_prefix('#') {
                Some(id) => assert!(page.contains(&format!("id=\"{id}\"")), "{link}"),
                None => assert!(folder.path("page").join(link).is_file(), "{link}"),
            }
        }
        assert!(files.iter().all(|name| links(&page).contains(&&*format!("./../run/{name}"))));
    }
}

#[test]
fn a_finding_quotes_first_the_logs_that_it_is_about_and_marks_a_cut() {
    // The finding says that cp1 was retired while cp2 was broken, and its Node not Ready.
    let long = format!("$NOW {}", "é".repeat(310));
    let files = [
        ("logs/cp1/containerd.log", "$NOW a"),
        ("logs/cp1/kubelet.log", &long),
        ("logs/cp2/kubelet.log", "$START its last words"),
        ("logs/cp3/etcd.log", "$NOW b"),
        ("logs/cp3/kubelet.log", "$NOW c"),
        ("logs/cp3/vip.log", "$START long ago"),
    ];
    let page = page_of(&Folder::new(), "blind-rollout", &files);
    let finding = page.split("<div class=\"finding").nth(1).unwrap();
    let quoted = Vec::from_iter(links(finding).into_iter().filter_map(|link| link.strip_prefix("./../run/logs/")));
    assert_eq!(quoted, ["cp2/kubelet.log", "cp1/kubelet.log", "cp3/kubelet.log", "cp1/containerd.log", "cp3/etcd.log"]);
    assert!(finding.contains(&format!(" {}… [cut: 10 more]", "é".repeat(300))), "{finding}");
    assert!(finding.split_once("other-logs").unwrap().1.contains("cp3/kubelet.log"), "{finding}");

    let page = page_of(&Folder::new(), "blind-rollout", &[("logs/cp2/kubelet.log", ""), files[4]]);
    assert!(page.contains("The logs that it is about</summary>\n<a href=\"./../run/logs/cp3/kubelet.log"));
}

#[test]
fn the_terminal_names_the_tools_log_unless_the_run_passed() {
    for (recorded, code) in [("mistakes/hidden-crash", 1), ("mistakes/no-mistake", 0)] {
        let folder = Folder::new();
        folder.write("run/history.jsonl", history(recorded));
        assert!(!folder.run(&["judge", "run"]).expect(code).contains("tool.log"));
        folder.write("run/logs/tool/tool.log", "");
        let printed = folder.run(&["judge", "run"]).expect(code);
        assert_eq!(printed.contains("/logs/tool/tool.log"), code == 1, "{printed}");
    }
}

/// chromedriver and its browser, which are killed even if the test fails.
struct Driver {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = (kill_process_group(Pid::from_child(&self.process), Signal::KILL), self.process.wait());
    }
}

struct Page {
    client: Client,
    _driver: Driver,
    _folder: Folder,
}

#[derive(PartialEq)]
enum Screen {
    LightDesktop,
    DarkPhone,
}

impl Page {
    async fn open(screen: Screen) -> Self {
        let folder = Folder::new();
        write_report(&folder);
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", folder.path("")).process_group(0).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut driver = Driver { output: BufReader::new(process.stdout.take().unwrap()), process };
        let port = |line: String| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned());
        let port = (&mut driver.output).lines().map_while(Result::ok).find_map(port).unwrap();

        let mut flags = vec!["--headless", "--window-size=1280,800", "--host-resolver-rules=MAP * ~NOTFOUND"];
        // Chromium's sandbox does not work for root.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        flags.extend((screen == Screen::DarkPhone).then_some("--blink-settings=preferredColorScheme=0"));
        let mut options = json!({"args": flags});
        if screen == Screen::DarkPhone {
            options["mobileEmulation"] = json!({"deviceMetrics": {"width": 390, "height": 844, "pixelRatio": 1}});
        }
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        let client = builder.connect(&format!("http://127.0.0.1:{port}")).await.unwrap();
        client.goto(&format!("file://{}", folder.path("page/index.html").display())).await.unwrap();
        Self { client, _driver: driver, _folder: folder }
    }

    async fn find(&self, selector: &str) -> Element {
        self.client.find(Locator::Css(selector)).await.unwrap()
    }

    async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap();
    }

    async fn tap(&self, selector: &str) {
        self.ask(selector, "it.scrollIntoView({block: 'center'})").await;
        let element = self.find(selector).await;
        let finger = TouchActions::new("finger".into())
            .then(PointerAction::MoveToElement { element, duration: None, x: 0, y: 0 })
            .then(PointerAction::Down { button: MOUSE_BUTTON_LEFT })
            .then(PointerAction::Up { button: MOUSE_BUTTON_LEFT });
        self.client.perform_actions(finger).await.unwrap();
    }

    async fn press(&self, key: Key) {
        self.client.active_element().await.unwrap().send_keys(&key).await.unwrap();
    }

    /// The value of an expression, in which `it` is the element, once the page has been drawn again.
    async fn ask(&self, selector: &str, expression: &str) -> Value {
        let script = format!(
            "const it = document.querySelector(arguments[0]);
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            return {expression}"
        );
        self.client.execute(&script, vec![selector.into()]).await.unwrap()
    }

    /// Of all that match and are shown.
    async fn text(&self, selector: &str) -> String {
        let shown = "[...document.querySelectorAll(arguments[0])].filter(it => it.checkVisibility())";
        let text = self.ask(selector, &format!("{shown}.map(it => it.innerText).join(' ')")).await;
        Vec::from_iter(text.as_str().unwrap().split_whitespace()).join(" ")
    }
}

#[tokio::test]
#[ignore = "needs Chromium: ./dev test --all"]
async fn the_page_leads_from_the_verdict_to_the_moment_and_its_logs() {
    let page = Page::open(Screen::LightDesktop).await;
    let header = page.text("header").await;
    let first_words = "Rollcage: FAILED Do not ship. 2 of 4 passed, 2 failed. Kubernetes 1.33.4";
    assert!(header.starts_with(first_words) && header.contains("Started 2026-01-01 00:00 UTC"), "{header}");
    assert!(header.contains("smoke-lost-quorum: The rollout was unsafe: availability broke"), "{header}");
    assert_eq!(page.text(".grid tr:nth-child(2)").await, "b failed unsafe failed unsafe");
    assert_eq!(page.ask("body", "getComputedStyle(it).backgroundColor").await, "rgb(255, 255, 255)");

    let excerpt = page.text("#smoke-lost-quorum .nth-1 .logs pre").await;
    assert!(excerpt.ends_with(MARKUP) && !excerpt.contains("early"), "{excerpt}");
    assert_eq!(page.ask("html", "document.images.length + performance.getEntriesByType('resource').length").await, 0);
    let link = page.ask(".logs a", "it.href").await;
    assert!(link.as_str().unwrap().ends_with("/runs/smoke-lost-quorum/logs/cp2/etcd%20%231.log"), "{link}");

    page.click("#smoke-lost-quorum .own").await;
    assert_eq!(page.ask(":target", "it.id").await, "smoke-lost-quorum:finding-1");
    let width = async || page.ask("#smoke-lost-quorum .lanes", "it.offsetWidth").await.as_f64().unwrap();
    let before = width().await;
    page.click("#smoke-lost-quorum .zoom-16").await;
    assert_eq!((width().await / before).round(), 16.0);
    page.ask("#smoke-lost-quorum .window", "it.scrollLeft = 0").await;
    assert_eq!(page.ask("#smoke-lost-quorum .moment", IS_IN_VIEW).await, false);
    page.click("#smoke-lost-quorum .when").await;
    assert_eq!(page.ask("#smoke-lost-quorum .moment", IS_IN_VIEW).await, true);

    // A cell opens its scenario, which is closed because it passed.
    assert_eq!(page.text("#demo .titles").await, "");
    page.click(".grid a[href='#demo']").await;
    for (part, words) in [
        (".titles", &["rollout steps", "3. imagePull", "cp6", "etcd", "VIP holder", "failed requests", "latency"][..]),
        (".lanes", &["leader, term 3", "learner", "1.34.3", "vip (failover) on cp", "timeout"]),
        (".legend", &["fault acting", "etcd leader", "cordoned"]),
        (".differences", &["machines cp1, cp2, cp3 cp4", "kubelet 1.33.4 1.34.3"]),
    ] {
        let text = page.text(&format!("#demo {part}")).await;
        assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in {text}");
    }
    let lacks_legend = "[...it.querySelectorAll('.band')].map(band => band.classList[1])\
        .filter(look => !it.querySelector('.legend .' + look))";
    assert_eq!(page.ask("#demo", lacks_legend).await, json!([]));

    // From the zoom, Tab goes down the lanes and an arrow along one.
    page.click("#demo .zoom-1").await;
    assert_eq!(page.text(".detail").await, "");
    page.press(Key::Tab).await;
    let first = page.text(".detail").await;
    page.press(Key::Right).await;
    let second = page.text(".detail").await;
    assert!(first.starts_with("stage, ") && second.starts_with("stage, ") && first != second, "{first}; {second}");
    page.press(Key::Tab).await;
    assert!(page.text(".detail").await.starts_with("rollout steps, "));
}

#[tokio::test]
#[ignore = "needs Chromium: ./dev test --all"]
async fn on_a_dark_phone_the_page_fits_and_zooming_keeps_the_finding() {
    let page = Page::open(Screen::DarkPhone).await;
    assert_eq!(page.ask("html", "it.scrollWidth").await, 390);
    assert_eq!(page.ask("header", "it.getBoundingClientRect().bottom < innerHeight").await, true);
    assert_eq!(page.ask("body", "getComputedStyle(it).backgroundColor").await, "rgb(18, 22, 28)");

    page.tap("#blind-rollout [aria-label='etcd on cp1'] .band").await;
    assert!(page.text(".detail").await.starts_with("etcd on cp1, "));
    assert_eq!(page.ask(".band:focus-within + .detail", IS_IN_VIEW).await, true);

    let labels_fit = "(boxes => boxes.length > 1 && boxes.every((box, i) => !i || boxes[i - 1].right < box.left))\
        ([...it.children].filter(tick => tick.checkVisibility()).map(tick => tick.getBoundingClientRect()))";
    // The first finding is kept until a link leads to another.
    for (link, finding) in [(None, 1), (Some(".nth-2 .when"), 2), (Some(".nth-1 .own"), 1)] {
        if let Some(link) = link {
            page.tap(&format!("#blind-rollout {link}")).await;
        }
        for zoom in [4, 16, 4, 1, 16, 1] {
            page.tap(&format!("#blind-rollout .zoom-{zoom}")).await;
            assert_eq!(page.ask(&format!("#blind-rollout .zoom-{zoom}"), "it.checked").await, true);
            let moment = format!("#blind-rollout .moment.nth-{finding}");
            assert_eq!(page.ask(&moment, IS_IN_WINDOW).await, true, "finding {finding} at {zoom}×");
            assert_eq!(page.ask("#blind-rollout .axis", labels_fit).await, true, "at {zoom}×");
        }
    }
}
