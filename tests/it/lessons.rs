//! The lessons judge answers rightly.

use crate::support::{Sandbox, repository};

#[test]
fn every_solution_passes_and_every_starter_fails() {
    let sandbox = Sandbox::new();
    let folders = kernelpad::storage::files::list(&repository("kernels/lessons")).unwrap();
    assert_eq!(folders.len(), 12);
    for (number, folder) in (1..).zip(folders) {
        sandbox.run(&format!("lesson {number} --check")).expect(1, &["Not yet"]);
        let name = kernelpad::paths::name(&folder);
        sandbox.write(
            &format!("home/data/lessons/built-in/{name}/{name}.cl"),
            std::fs::read(folder.join("solution.cl")).unwrap(),
        );
        sandbox.run(&format!("lesson {number} --check")).expect(0, &["Passed"]);
    }
    assert_eq!(sandbox.run("lesson --list").stdout.matches("(passed)").count(), 12);

    let kernel = |value| format!("kernel void k(global uchar *out) {{ out[get_global_id(0)] = {value}; }}");
    sandbox
        .write("course/a/lesson.md", "+++\r\ntitle = \"Grey\"\r\n+++\r\nMake it 100.")
        .write("course/a/starter.cl", kernel(0))
        .write("course/a/solution.cl", kernel(100));
    sandbox.write("mine.cl", kernel(102)).run("lesson 1 --from course --check mine.cl").expect(0, &["Passed"]);
    sandbox.write("mine.cl", kernel(103)).run("lesson 1 --from course --check mine.cl").expect(1, &["Not yet"]);
}
