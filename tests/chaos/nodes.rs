//! A node is cut off or rebooted, with the default permit and no help from the test.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::support::{faults::has_processes, prelude::*};

const RUNNERS: usize = 3;

pub fn tests() -> Vec<Trial> {
    trials![
        a_node_cut_for_20_s_loses_nothing,
        a_node_cut_for_good_is_continued_elsewhere,
        the_leaders_node_cut_for_good_is_continued_elsewhere,
        a_pod_whose_node_reboots_after_its_init_container_is_replaced,
    ]
}

fn busy_on(s: &Sandbox, node: &str) -> Vec<Busy> {
    s.agent(json!({}));
    cluster::placing_on(node, || s.many_busy(RUNNERS))
}

fn a_node_cut_for_20_s_loses_nothing(s: &Sandbox) {
    let node = operator::node_without_leader();
    let all = busy_on(s, &node);

    cluster::on_node("cut-node", &node);
    thread::sleep(Duration::from_secs(20));
    cluster::on_node("heal-node", &node);

    all.iter().for_each(|busy| s.finish(busy));
    assert_eq!((s.list::<Run>().len(), s.list::<Runner>().len()), (RUNNERS, RUNNERS));
}

fn a_node_cut_for_good_is_continued_elsewhere(s: &Sandbox) {
    cut_for_good(s, &operator::node_without_leader());
}

fn the_leaders_node_cut_for_good_is_continued_elsewhere(s: &Sandbox) {
    cut_for_good(s, &operator::leaders_node());
}

fn cut_for_good(s: &Sandbox, node: &str) {
    let all = busy_on(s, node);
    let pods: Vec<_> = all.iter().map(|busy| s.started_pod(&busy.pod)).collect();

    let cut = Instant::now();
    cluster::on_node("cut-node", node);
    until("every continuation to start", || all.iter().all(|busy| busy.witness.judge().len() > 1));
    println!("all {RUNNERS} continuations ran {:.1?} after the cut", cut.elapsed());

    cluster::on_node("heal-node", node);
    until("the old containers to end", || !pods.iter().any(has_processes));
    for first in &all {
        assert_eq!(s.proof(&first.pod), Proof::PermitLapsed);
        let second = s.continued(first);
        s.finish(&second);
        first.witness.assert_turns(&[&first.run, &second.run]);
    }
}

/// An image that comes late holds the Pod between its two containers.
fn a_pod_whose_node_reboots_after_its_init_container_is_replaced(s: &Sandbox) {
    let (node, late) = (operator::node_without_leader(), format!("docker.io/local/{}:1", s.namespace));
    let containers = json!([{"name": "agent", "imagePullPolicy": "Never"}]);
    let pod = json!({"spec": {"nodeSelector": {"kubernetes.io/hostname": node}, "containers": containers}});
    s.agent(json!({"image": late, "podTemplate": pod, "recovery": {"maxStartAttempts": 1}}));
    s.start("work", "true");
    s.waits_because("work", Reason::ImageNotPulled, &late);
    let first = s.list::<Runner>().remove(0);

    cluster::on_node("stop-node", &node);
    cluster::on_node("start-node", &node);

    let gone = json!(s.wait(first.name(), "be gone", Runner::is_gone).status).to_string();
    assert!(gone.contains("lost its sandbox"), "{gone}");
    cluster::containerd(&node, &["images", "tag", "docker.io/local/busybox:1", &late]).unwrap();
    s.ends("work", Succeeded);
    cluster::containerd(&node, &["images", "remove", &late]).unwrap();
}
