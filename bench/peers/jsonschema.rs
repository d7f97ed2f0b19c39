//! The crate jsonschema as a contender. peers.py describes the folder and the lines that go in and out.

use std::{env, error::Error, fs, hint::black_box, io};

use jsonschema::{PatternOptions, Registry, Validator};
use serde_json::{Map, Value};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn compile() -> Outcome<Validator> {
    let schema: Value = serde_json::from_str(&fs::read_to_string("schema.json")?)?;
    let refs: Map<String, Value> = serde_json::from_str(&fs::read_to_string("refs.json")?)?;
    let registry = Registry::new().extend(refs)?.prepare()?;
    let options = || {
        jsonschema::options()
            .offline()
            .with_registry(&registry)
            .should_validate_formats(false)
    };
    // The plain engine never backtracks, but has no lookaround.
    let plain = options().with_pattern_options(PatternOptions::regex());
    Ok(plain.build(&schema).or_else(|_| options().build(&schema))?)
}

fn documents(file: &str) -> Outcome<Vec<Value>> {
    let text = fs::read_to_string(file)?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn main() -> Outcome<()> {
    env::set_current_dir(env::args().nth(1).ok_or("name a folder")?)?;
    let validator = compile()?;
    let verdicts: Vec<bool> = documents("cases.jsonl")?
        .iter()
        .map(|case| validator.is_valid(case))
        .collect();
    println!("{}", Value::from(verdicts));

    let timed = documents("timed.jsonl")?;
    for line in io::stdin().lines() {
        let loops: usize = line?.parse()?;
        let mut valid = 0;
        for document in &timed {
            for _ in 0..loops {
                valid += usize::from(validator.is_valid(black_box(document)));
            }
        }
        println!("{valid}");
    }
    Ok(())
}
