//! Profiles of kernels whose figures can be worked out on paper.

use gpuc_tests::Folder;
use serde_json::{Value, json};

const ROUTES: [&str; 3] = ["", "-O0", "-arch sm_20"];

fn profile(name: &str, text: &str, words: &str) -> Value {
    serde_json::from_str(&Folder::with(name, text).ok(&format!("run {name} {words} --json -"))).unwrap()
}

fn line(profile: &Value, number: u32) -> &Value {
    profile["lines"].as_array().unwrap().iter().find(|line| line["line"] == number).unwrap()
}

fn pick(object: &Value, names: &str) -> Value {
    names.split(' ').map(|name| object[name].clone()).collect()
}

#[test]
fn a_strided_copy_needs_a_segment_for_each_step_of_its_stride() {
    let text = "__global__ void k(const float *in, float *out, int stride, int skip) {
        int i = blockIdx.x * 64 + threadIdx.x;
        out[i] = in[i * stride + skip];
    }";
    // Four warps. One that starts a word late spills into a second segment.
    for (stride, skip, segments, bytes) in
        [(0, 0, 4, 4), (1, 0, 4, 512), (1, 1, 8, 512), (2, 0, 8, 512), (8, 0, 32, 512), (40, 0, 128, 512)]
    {
        for route in ROUTES {
            let profile =
                profile("k.c", text, &format!("--grid 2 --block 64 f32x8192 f32x128 {stride} {skip} {route}"));
            let global = &line(&profile, 3)["memory"]["global"];
            assert_eq!(pick(&global["load"], "requests accesses bytes segments"), json!([4, 128, 512, segments]));
            assert_eq!(pick(&global["store"], "requests segments"), json!([4, 4]));
            assert_eq!(global["working_set"], bytes + 512);
            assert_eq!(profile["total"]["memory"]["global"], *global);
            assert_eq!(profile["total"]["block_parallelism"], 2.0);
        }
    }
}

#[test]
fn padding_takes_a_transposes_bank_conflicts_away() {
    let text = "__global__ void k(T *p) {
        __shared__ T tile[32][32 + PAD];
        int x = threadIdx.x, y = threadIdx.y;
        tile[y][x] = p[32 * y + x];
        __syncthreads();
        p[32 * y + x] = tile[x][y];
    }";
    // Each of 32 warps reads a column. Doubles go by half warps, so a column of them takes 15 further passes twice.
    for (ty, pad, conflicts, bytes) in [
        ("float", 0, 32 * 31, 4096),
        ("float", 1, 0, 4096),
        ("float", 2, 32, 4096),
        ("short", 0, 32 * 15, 2048),
        ("double", 0, 32 * 30, 8192),
        ("double", 1, 0, 8192),
        ("char", 0, 32 * 7, 1024),
    ] {
        for route in ROUTES {
            let profile = profile("k.c", text, &format!("--block 32,32 u8x8192 -DT={ty} -DPAD={pad} {route}"));
            assert_eq!(pick(&line(&profile, 4)["memory"]["shared"], "requests bank_conflicts"), json!([32, 0]));
            assert_eq!(
                pick(&line(&profile, 6)["memory"]["shared"], "requests bank_conflicts"),
                json!([32, conflicts]),
                "{ty} {pad}"
            );
            assert_eq!(profile["total"]["memory"]["shared"]["working_set"], bytes);
        }
    }
}

#[test]
fn a_divergent_loop_loses_a_lane_in_each_turn() {
    let text = ".version 6.3 .target sm_75 .address_size 64 .visible .entry k() { .reg .u32 %n; .reg .pred %p;
        mov.u32 %n, %laneid;
        AGAIN: setp.ne.u32 %p, %n, 0;
        sub.u32 %n, %n, 1;
        @%p bra AGAIN;
        ret; }";
    let profile = profile("k.ptx", text, "--grid 3 --block 64");
    // In each of six warps, lane N makes N + 1 turns: 32 turns with 528 lanes in all. Only the last does not diverge.
    let names = "warp_instructions thread_instructions active_lanes branches divergent_branches";
    assert_eq!(pick(line(&profile, 5), names), json!([6 * 32, 6 * 528, 16.5, 6 * 32, 6 * 31]));
    assert_eq!(pick(line(&profile, 6), names), json!([6, 6 * 32, 32.0, 0, 0]));
    let total = &profile["total"];
    assert_eq!(pick(total, "warp_instructions thread_instructions"), json!([6 * 98, 6 * (64 + 3 * 528)]));
    let classes = ["move", "compare", "integer", "control", "load"]
        .map(|class| total["classes"][class]["warp_instructions"].clone());
    assert_eq!(classes, [6, 192, 192, 198, 0]);
    assert_eq!(profile["lines"][0]["line"], 3);
    // Now four blocks make 1, 2, 3 and 4 turns.
    let uneven = self::profile("k.ptx", &text.replace("%laneid", "%ctaid.x"), "--grid 4");
    assert_eq!(line(&uneven, 4)["block_parallelism"], 2.5);
}

#[test]
fn blocks_that_pass_data_are_measured() {
    let text = "__global__ void k(int *p, int *count) {
        __shared__ int s[5000];
        int i = blockIdx.x * 32 + threadIdx.x;
        s[i] = p[i];
        p[i + 32] = 1;
        __syncthreads();
        if (blockIdx.x == 0)
            atomicAdd(count, s[31 - i]);
    }";
    for (route, occupancy) in
        [("", json!(["sm_75", 3, 32, "shared memory"])), ("-arch sm_20", json!(["sm_20", 2, 48, "shared memory"]))]
    {
        let profile = profile("k.c", text, &format!("--grid 4 --block 32 i32x160 i32x1 {route}"));
        assert_eq!(pick(line(&profile, 4), "other_block_loads block_parallelism"), json!([96, 4.0]));
        assert_eq!(line(&profile, 8)["other_block_loads"], 0);
        assert_eq!(
            pick(&line(&profile, 8)["memory"]["global"]["atomic"], "requests accesses segments"),
            json!([1, 32, 1])
        );
        assert_eq!(pick(&profile["occupancy"], "target warps most_warps limit"), occupancy);
        let histogram = profile["histograms"].as_array().unwrap().iter().find(|one| one["bytes"] == 640).unwrap();
        assert_eq!(histogram["store"], [[0; 8].as_slice(), &[4; 32]].concat().into_iter().collect::<Value>());
    }
}

#[test]
fn a_profile_counts_what_the_statistics_count() {
    let text = "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        __global__ void k(int *p) { switch (threadIdx.x % 5) { case 1: p[threadIdx.x] = fib(threadIdx.x % 7); case 3: return; } __syncthreads(); }";
    for route in ROUTES {
        let (folder, names) = (Folder::with("k.c", text), "warp_instructions thread_instructions");
        folder.ok(&format!("run k.c --block 40 i32x40 --device cpu --stats plain.json {route}"));
        let plain: Value = serde_json::from_slice(&folder.bytes("plain.json")).unwrap();
        assert_eq!(
            pick(&profile("k.c", text, &format!("--block 40 i32x40 {route}"))["total"], names),
            pick(&plain, names)
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "no file has such a name")]
fn the_page_stands_alone_and_shows_text_as_text() {
    let folder = Folder::with(
        "a<b>.c",
        "// </td><script>alert(1)</script>\n__global__ void k(int *p) { if (threadIdx.x < 3) p[threadIdx.x] = 1; }",
    );
    let table = folder.ok("run a<b>.c --block 8 i32x8 --profile --html");
    assert!(table.contains("profile of k, grid (1,1,1), block (8,1,1)") && table.contains("a<b>.c:2"), "{table}");
    let page = String::from_utf8(folder.bytes("profile.html")).unwrap();
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("a&lt;b&gt;.c") && page.contains("--heat:1.000"));
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["<script", "<b>", "src=", "href=", "url(http"].iter().all(|text| !page.contains(text)));
    assert_eq!(folder.gpuc("run a<b>.c i32x8 --json a<b>.c").status, Some(2));
}
