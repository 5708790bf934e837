//! Writes a program as an R expression.

use crate::layout::{Axis, Layout};
use crate::ops::named::{MULTIPLY, SQUARE, TERM};
use crate::ops::{Op, DRAWS};
use crate::program::{Access, Action, Lookup, Program, Step};
use crate::{na, DType};

/// Stands for an operand until it has a name. No R string can hold a nul, so no name is taken for one.
pub(super) fn placeholder(operand: usize) -> String {
    format!("\0{operand}\0")
}

/// R's precedence, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Special,
    Sign,
    Power,
    Atom,
}

#[derive(Clone)]
struct Term(String, Binding);

impl Term {
    fn atom(text: String) -> Self {
        Self(text, Binding::Atom)
    }

    fn is_name(&self) -> bool {
        self.1 == Binding::Atom && !self.0.contains(['(', '['])
    }

    fn bracketed_if(&self, needed: impl Fn(Binding) -> bool) -> String {
        if needed(self.1) {
            format!("({})", self.0)
        } else {
            self.0.clone()
        }
    }
}

/// A value that is used twice is assigned first, as in `t1 <- x - y; sum(t1 * log(t1))`.
pub(crate) fn formula(program: &Program, inputs: &[String], within: Option<&str>) -> String {
    let mut uses = vec![0; program.steps.len()];
    let operands = program.steps.iter().flat_map(|step| step.action.operands());
    operands.chain(&program.outputs).for_each(|&used| uses[used] += 1);
    let (mut terms, mut lines): (Vec<Term>, Vec<String>) = (Vec::new(), Vec::new());
    for (step, uses) in program.steps.iter().zip(uses) {
        let mut term = term(program, step, inputs, &terms);
        if uses > 1 && !term.is_name() {
            let name = format!("t{}", lines.len() + 1);
            lines.push(format!("{name} <- {}", term.0));
            term = Term::atom(name);
        }
        terms.push(term);
    }
    let results: Vec<&str> = program.outputs.iter().map(|step| terms[*step].0.as_str()).collect();
    let result = match results[..] {
        [only] => only.to_owned(),
        _ => format!("list({})", results.join(", ")),
    };
    lines.push(within.map_or(result.clone(), |function| format!("{function}({result})")));
    lines.join("; ")
}

fn term(program: &Program, step: &Step, inputs: &[String], terms: &[Term]) -> Term {
    Term::atom(match &step.action {
        Action::Load { input, access: Access::Strided(pattern) } => {
            format!("{}[{}]", inputs[*input], positions(&program.layouts[pattern.layout]))
        }
        Action::Load { input, .. } => inputs[*input].clone(),
        Action::Scalar { index } => return number(program.scalars[*index], step.dtype),
        Action::Constant(bits) => return number(f64::from_bits(*bits), step.dtype),
        Action::Reduce { reduction, from } => match program.lines {
            Some(lines) if lines.count() > 1 => {
                format!("line_{}({})", reduction.statistic.plural, terms[*from].0)
            }
            _ => format!("{}({})", reduction.statistic.name, terms[*from].0),
        },
        Action::Scan { reduction, from } => {
            format!("{}({})", reduction.scan_name(), terms[*from].0)
        }
        Action::Apply { op, args } if *op == TERM => {
            return applied(MULTIPLY, &[&terms[args[0]], &terms[args[1]]])
        }
        Action::Position(pattern) => {
            format!("positions({})", program.layouts[pattern.layout].len())
        }
        Action::Find { input, lookup: Lookup::Element, key } => {
            format!("{}[{}]", inputs[*input], terms[*key].0)
        }
        Action::Find { input, key, .. } => {
            format!("findInterval({}, {})", terms[*key].0, inputs[*input])
        }
        // R widens without being asked.
        Action::Cast { from } if step.dtype > program.steps[*from].dtype => {
            return terms[*from].clone()
        }
        Action::Cast { from } => format!("as.{}({})", step.dtype.name(), terms[*from].0),
        Action::Apply { op, args } if *op == SQUARE => {
            let base = terms[args[0]].bracketed_if(|inner| inner != Binding::Atom);
            return Term(format!("{base}^2"), Binding::Power);
        }
        // The first operands of a draw are its position and its key.
        Action::Apply { op, args } if DRAWS.contains(op) => {
            let parameters = args[3..].iter().map(|arg| format!(", {}", terms[*arg].0));
            format!("{}({}{})", op.name, program.len, parameters.collect::<String>())
        }
        Action::Apply { op, args } => {
            return applied(op, &args.iter().map(|arg| &terms[*arg]).collect::<Vec<_>>())
        }
    })
}

fn applied(op: &Op, operands: &[&Term]) -> Term {
    let binding = match (op.name, operands.len()) {
        ("|", _) => Binding::Or,
        ("&", _) => Binding::And,
        ("!", _) => Binding::Not,
        ("==" | "!=" | "<" | "<=" | ">" | ">=", _) => Binding::Comparison,
        ("+" | "-", 1) => Binding::Sign,
        ("+" | "-", _) => Binding::Sum,
        ("*" | "/", _) => Binding::Product,
        ("%%" | "%/%", _) => Binding::Special,
        ("^", _) => Binding::Power,
        (name, _) => {
            let operands: Vec<&str> = operands.iter().map(|term| term.0.as_str()).collect();
            let quote = if name.contains(' ') { "`" } else { "" };
            return Term::atom(format!("{quote}{name}{quote}({})", operands.join(", ")));
        }
    };
    // Powers group to the right, comparisons not at all, and the rest to the left.
    let chains = !matches!(binding, Binding::Power | Binding::Comparison);
    let last = operands[operands.len() - 1].bracketed_if(|inner| inner <= binding);
    let text = match operands {
        [first, _] => {
            let first = first.bracketed_if(|inner| inner < binding || inner == binding && !chains);
            let space = if binding == Binding::Power { "" } else { " " };
            format!("{first}{space}{}{space}{last}", op.name)
        }
        _ => format!("{}{last}", op.name),
    };
    Term(text, binding)
}

fn positions(layout: &Layout) -> String {
    match layout.axes() {
        [Axis { extent, step: 1 | -1 }] => {
            format!("{}:{}", layout.offset() + 1, layout.position(extent.saturating_sub(1)) + 1)
        }
        _ => "...".to_owned(),
    }
}

/// To seven digits, as R prints.
fn number(value: f64, dtype: DType) -> Term {
    let size = format!("{:.6e}", value.abs()).parse().unwrap_or(value.abs());
    let text = match size {
        _ if na::is_na(value) => "NA".to_owned(),
        _ if value.is_nan() => "NaN".to_owned(),
        _ if dtype == DType::Logical => if value == 0.0 { "FALSE" } else { "TRUE" }.to_owned(),
        f64::INFINITY => "Inf".to_owned(),
        _ if value.fract() == 0.0 && size < 1e15 => format!("{}", value.abs()),
        1e-4..1e15 => format!("{size}"),
        _ => format!("{size:e}"),
    };
    if value < 0.0 {
        Term(format!("-{text}"), Binding::Sign)
    } else {
        Term::atom(text)
    }
}
