//! What a compile and a run give the page.

use super::*;

/// The lines of a listing that come from a line of the source.
fn lines_from(listing: &Value, line: u32) -> String {
    let (text, origins) = (listing["text"].as_str().unwrap(), listing["origins"].as_array().unwrap());
    assert_eq!(text.lines().count(), origins.len());
    text.lines().zip(origins).filter(|(_, origin)| **origin == line).map(|(text, _)| text).collect()
}

#[test]
fn each_listing_leads_back_to_the_source_and_not_to_a_header() {
    let text = "#include \"h.h\"\n__global__ void k(int *p)\n{\n    p[0] = __popc(p[1]);\n    p[2] = other(p[3]);\n}\n";
    let folder = Folder::with("work/h.h", "\n\n\nstatic int other(int x) { return x ^ 77; }\n").and("work/k.c", text);
    let ide = Ide::start(&folder, "");
    for flags in [&[][..], &["-arch", "sm_21"]] {
        let answer = ide.ok("compile", request("k.c", text, flags, &[]));
        for (name, popc, xor) in [("ptx", "popc", "xor"), ("sass", "POPC", "LOP"), ("ir", "pop", "xor")] {
            let [fourth, fifth, none] = [4, 5, 0].map(|line| lines_from(&answer[name], line));
            assert!(fourth.contains(popc) && !fifth.contains(popc) && !fifth.is_empty(), "{name}: {answer}");
            assert!(none.contains(xor) && !none.contains(".loc "), "{name}: {answer}");
        }
        assert!(answer["graphs"][0]["svg"].as_str().unwrap().contains("data-line=\"5\""));
    }
}

#[test]
fn the_listings_and_the_figures_are_the_commands() {
    let text = "__global__ void k(float *p) { __shared__ float s[5000]; s[threadIdx.x] = *p; __syncthreads(); *p = s[1] / 3; }";
    let folder = Folder::with("work/k.c", text);
    let ide = Ide::start(&folder, "");
    let answer = ide.ok("compile", request("k.c", text, &[], &[]));
    for emit in ["ptx", "sass", "ir"] {
        let printed = folder.ok(&format!("work/k.c -arch sm_75 --emit {emit} -o -"));
        assert_eq!(
            answer[emit]["text"].as_str().unwrap().trim_end(),
            printed.split("// gpuc checksum").next().unwrap().trim_end()
        );
    }
    let (report, kernel) = (folder.gpuc("work/k.c -arch sm_75 --emit cubin -v").stderr, &answer["kernel"]);
    assert!(report.contains(&format!("k: {} registers", kernel["resources"]["registers"])), "{report}");
    // Three blocks fit in 64 KiB, and their 24 warps are three quarters of 32.
    assert_eq!((&kernel["sharedBytes"], &kernel["resources"]["occupancy"]), (&json!(20000), &json!(75)));
    let mut download = request("k.c", text, &["-arch", "sm_90"], &[]);
    download["emit"] = "cubin".into();
    folder.ok("work/k.c -arch sm_90 --emit cubin");
    assert_eq!(ide.call("output", &download).body, folder.bytes("work/k.cubin"));
}

#[test]
fn what_the_back_end_lacks_leaves_the_rest_working() {
    let text = "__global__ void k(int *p)\n{\n    long top;\n    asm volatile(\"stacksave.u64 %0;\" : \"=l\"(top));\n    p[threadIdx.x] = 3;\n}\n";
    let folder = Folder::with("work/k.c", text);
    let ide = Ide::start(&folder, "");
    let request = request("k.c", text, &[], &["i32x2"]);
    let answer = ide.ok("compile", request.clone());
    assert!(answer["sass"].is_null() && answer["ptx"].is_object() && answer["problems"] == json!([]), "{answer}");
    assert_eq!(answer["sassProblems"][0]["span"]["line"], 4);
    assert_eq!(ide.ok("run", request)["buffers"][0]["changed"], true);
    assert_eq!(ide.call("elements", &json!({ "id": "1", "index": 0 })).body, [3, 0, 0, 0, 3, 0, 0, 0]);
    assert!(ide.refusal("elements", json!({ "id": "2", "index": 0 })).contains("a later run"));
}

#[test]
fn a_stop_may_come_before_its_run() {
    let folder = Folder::with("work/k.c", "");
    let ide = Ide::start(&folder, "");
    ide.ok("stop", json!({ "id": "1" }));
    let endless = request("k.c", "__global__ void k(volatile int *p) { while (*p == 0); }", &[], &["i32x1"]);
    assert_eq!(ide.ok("run", endless)["isStopped"], true);
}

#[test]
fn a_fault_is_reported_once_with_or_without_the_checker() {
    let folder = Folder::with("work/k.c", KERNEL);
    let ide = Ide::start(&folder, "");
    for mode in ["cpu", "check", "profile"] {
        let mut request = request("k.c", &KERNEL.replace("+=", "="), &[], &["i32x1"]);
        request["mode"] = mode.into();
        let outcome = ide.ok("run", request);
        let places: Vec<_> =
            outcome["findings"].as_array().unwrap().iter().map(|it| (&it["code"], &it["line"])).collect();
        assert_eq!(places, [(&json!("out-of-bounds"), &json!(3))], "{mode}");
    }
}

#[test]
fn a_modern_listing_is_shown_with_its_control_fields_graph_and_hazards() {
    let text = include_str!("../../../examples/increment.sass");
    let folder = Folder::with("work/k.sass", text);
    let ide = Ide::start(&folder, "");
    let answer = ide.ok("compile", request("k.sass", text, &[], &[]));
    assert!(answer["sass"]["text"].as_str().unwrap().contains(" wait="), "{answer}");
    assert!(answer["graphs"][0]["svg"].as_str().unwrap().contains("IADD3 R4, R4, 0x1, RZ"), "{answer}");
    let resources = &answer["kernel"]["resources"];
    assert_eq!((&resources["arch"], &resources["registers"]), (&json!("sm_90"), &json!(7)));
    let hasty = text.replace(" ;", " ; [stall=1]");
    assert_eq!(ide.ok("compile", request("k.sass", &hasty, &[], &[]))["problems"][0]["code"], "hazard");
}
