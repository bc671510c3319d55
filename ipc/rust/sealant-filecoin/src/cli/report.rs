//! A command's result, as a table or as JSON.

use std::{io::Write, time::Duration};

use anyhow::Result;
use sealant::{setup::Outline, synthesis::Packed, witness::Witness};
use serde_json::{json, Map, Value};

#[derive(Default)]
pub(super) struct Report(Vec<(String, Value)>);

impl Report {
    pub fn add(&mut self, name: impl Into<String>, value: impl Into<Value>) {
        self.0.push((name.into(), value.into()));
    }

    pub fn add_time(&mut self, name: &str, time: Duration) {
        self.add(format!("{}_s", name.replace(' ', "_")), time.as_millis() as f64 / 1000.0);
    }

    /// The most that this process has had resident. Segments in huge pages do not count there.
    pub fn add_peak_memory(&mut self) {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<u64>().ok());
        self.add("peak_memory_mib", kib.map(|kib| kib >> 10));
    }

    pub fn add_outline(&mut self, Outline { rows, inputs, aux, a_aux, b_inputs, b_aux }: Outline) {
        let names = ["rows", "inputs", "aux", "aux_in_a", "inputs_in_b", "aux_in_b"];
        for (name, count) in names.into_iter().zip([rows, inputs, aux, a_aux, b_inputs, b_aux]) {
            self.add(name, count);
        }
    }

    pub fn add_census(&mut self, witness: &Packed) -> Result<()> {
        let (shape, [a_aux, b_inputs, b_aux]) = (witness.shape()?, witness.density_totals());
        let [rows, inputs, aux] = [shape.rows, shape.inputs, shape.aux].map(|count| count as usize);
        self.add_outline(Outline { rows, inputs, aux, a_aux, b_inputs, b_aux });
        self.add("packed_mib", witness.estimate_bytes(1 << 16) >> 20);
        for (name, census) in ["aux", "a", "b", "c"].iter().zip(&witness.census()[1..]) {
            let counts = json!({
                "zeros": census.zeros, "ones": census.ones, "small": census.small, "full_width": census.full_width
            });
            self.add(format!("values_of_{name}"), counts);
        }
        Ok(())
    }

    pub fn print(self, as_json: bool) {
        let text: String = if as_json {
            format!("{:#}\n", Value::Object(Map::from_iter(self.0)))
        } else {
            self.0.iter().map(|(name, value)| format!("{name:24} {value}\n")).collect()
        };
        // A reader that has closed the pipe wants no more.
        let _ = std::io::stdout().write_all(text.as_bytes());
    }
}
