//! The command line.

use std::{path::PathBuf, str::FromStr};

const USAGE: &str = "\
Usage: c2-bench --params FILE --out DIR [--witness FILE]... [OPTIONS]

Loads the parameters, proves the witnesses in turn, and prints times and proofs as JSON.
DIR gets that JSON as result.json, and proof-N.hex and inputs-N.txt for `sealant verify`.

  --calls 10,6      Partitions in each call of one run (default 1)
  --runs N          Timed runs (default 1)
  --warm-ups N      Calls of one partition before them (default 0)
  --pause-ms N      Before each run, pause for a random time up to N (default 0)
  --then-clients N  Afterwards, have N clients repeat the run until this program is ended
  --consume 1       Delete the witness files once they are read, to free a RAM disk";

#[derive(Default)]
pub struct Options {
    pub params: PathBuf,
    pub out: PathBuf,
    pub witnesses: Vec<PathBuf>,
    pub calls: Vec<usize>,
    pub runs: usize,
    pub warm_ups: usize,
    pub pause_ms: u64,
    pub then_clients: usize,
    pub consume: bool,
}

fn number<T: FromStr>(flag: &str, text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("{flag} needs a number, not {text:?}"))
}

impl Options {
    pub fn parse() -> Result<Self, String> {
        let mut options = Self { calls: vec![1], runs: 1, ..Self::default() };
        let mut arguments = std::env::args().skip(1);
        while let Some(flag) = arguments.next() {
            let value = arguments.next().ok_or(USAGE)?;
            match flag.as_str() {
                "--params" => options.params = value.into(),
                "--out" => options.out = value.into(),
                "--witness" => options.witnesses.push(value.into()),
                "--calls" => {
                    let counts = value.split(',').map(|count| number(&flag, count));
                    options.calls = counts.collect::<Result<_, _>>()?;
                }
                "--runs" => options.runs = number(&flag, &value)?,
                "--warm-ups" => options.warm_ups = number(&flag, &value)?,
                "--pause-ms" => options.pause_ms = number(&flag, &value)?,
                "--then-clients" => options.then_clients = number(&flag, &value)?,
                "--consume" => options.consume = number::<u8>(&flag, &value)? != 0,
                _ => return Err(USAGE.into()),
            }
        }
        let lacks_path =
            options.params.as_os_str().is_empty() || options.out.as_os_str().is_empty();
        if lacks_path || options.runs == 0 {
            return Err(USAGE.into());
        }
        Ok(options)
    }
}
