//! The instructions of the kernel that interprets small programs, and its source.

use std::collections::HashMap;

use gpuvec_core::layout::MAX_RANK;
use gpuvec_core::ops::{Op, CHOICES, OPERAND_NAMES, TABLE};
use gpuvec_core::program::{Access, Action, Lookup, Pattern, Step, Width};
use gpuvec_core::DType;
use once_cell::sync::Lazy;

use super::program::{expression, preamble};
use super::{c_type, kernel_file, Shape};

/// Both fit in a byte, and the two together in a kernel's parameters.
pub const MAX_STEPS: usize = 200;
pub const MAX_WORDS: usize = 250;

/// Costlier operations, distributions and draws would make the kernel take six seconds to compile.
const MAX_COST: u32 = 24;

/// What a step does, apart from which inputs and steps it reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Deed {
    Scalar,
    /// Wide, and with layout zero if it is strided.
    Load(Access),
    Position(usize),
    /// These three have the type of their operands.
    Find(Lookup, DType),
    Cast(DType),
    Apply(&'static Op, DType),
}

fn strided(rank: usize) -> Access {
    Access::Strided(Pattern { layout: 0, rank, width: Width::Wide })
}

/// Every deed that the kernel knows, with the type of its result. An index here is its code.
fn deeds() -> Vec<(Deed, DType)> {
    let ranks = || 1..=MAX_RANK;
    let mut deeds: Vec<_> = ranks().map(|rank| (Deed::Position(rank), DType::Double)).collect();
    for dtype in DType::ALL {
        let accesses = [Access::Full, Access::Single, Access::Recycled(Width::Wide)]
            .into_iter()
            .chain(ranks().map(strided));
        let finds = [DType::Integer, DType::Double].map(|key| Deed::Find(Lookup::Element, key));
        let own = accesses.map(Deed::Load).chain(finds).chain(DType::ALL.map(Deed::Cast));
        deeds.extend(own.chain([Deed::Scalar]).map(|deed| (deed, dtype)));
        deeds.extend(
            [Lookup::Below, Lookup::AtMost]
                .map(|lookup| (Deed::Find(lookup, dtype), DType::Integer)),
        );
        let ops = TABLE.iter().chain(CHOICES).filter(|op| op.cost <= MAX_COST);
        let ops = ops.filter(|op| op.rule.domain(dtype) == dtype);
        deeds.extend(ops.map(|op| (Deed::Apply(op, dtype), op.rule.result(dtype))));
    }
    deeds
}

/// The code of one of `steps`, if the kernel knows it.
pub fn code(steps: &[Step], step: &Step) -> Option<u64> {
    static CODES: Lazy<HashMap<(Deed, DType), u64>> =
        Lazy::new(|| deeds().into_iter().zip(0..).collect());
    let deed = match step.action {
        Action::Scalar { .. } => Deed::Scalar,
        Action::Load { access: Access::Strided(pattern), .. } => Deed::Load(strided(pattern.rank)),
        Action::Load { access: Access::Recycled(_), .. } => {
            Deed::Load(Access::Recycled(Width::Wide))
        }
        Action::Load { access, .. } => Deed::Load(access),
        Action::Position(pattern) => Deed::Position(pattern.rank),
        Action::Find { lookup, key, .. } => Deed::Find(lookup, steps[key].dtype),
        Action::Cast { from } => Deed::Cast(steps[from].dtype),
        Action::Apply { op, ref args } => Deed::Apply(op, steps[args[0]].dtype),
    };
    CODES.get(&(deed, step.dtype)).copied()
}

/// For a deed that computes: the step on operands zero, one and so on, and their type.
fn computation(deed: Deed, dtype: DType) -> Option<(Step, DType)> {
    let (action, domain) = match deed {
        Deed::Cast(domain) => (Action::Cast { from: 0 }, domain),
        Deed::Apply(op, domain) => (Action::Apply { op, args: (0..op.arity()).collect() }, domain),
        _ => return None,
    };
    Some((Step { dtype, action }, domain))
}

/// Declarations, and the value. The words are those that `launch::arguments` gives the step.
fn case(deed: Deed, dtype: DType) -> (String, String) {
    let operand = |at: usize, dtype: DType| format!("from_word(w{at}, {}())", c_type(dtype));
    let input = |dtype: DType| format!("context.input<{}>()", c_type(dtype));
    if let Some((step, domain)) = computation(deed, dtype) {
        let declare = |at: &usize| format!("const auto v{at} = {}; ", operand(*at, domain));
        return (
            step.action.operands().iter().map(declare).collect(),
            expression(&step, |_| domain),
        );
    }
    let load = |loader: &str, bound: &str| {
        format!("load_{loader}({}, context.index, {bound}).lane[0]", input(dtype))
    };
    let find = |name: &str, table: DType, key: DType| {
        format!("find_{name}({}, context.words[1], {})", input(table), operand(0, key))
    };
    let value = match deed {
        Deed::Load(Access::Full) => load("full", "0"),
        Deed::Load(Access::Single) => load("single", "0"),
        Deed::Load(Access::Recycled(_)) => load("recycled<u64>", "context.field<Divisor>(2)"),
        Deed::Load(Access::Strided(Pattern { rank, .. })) => {
            load("strided", &format!("context.field<Layout<{rank}, u64>>(2)"))
        }
        Deed::Position(rank) => {
            format!("position(context.field<Layout<{rank}, u64>>(0), context.index)")
        }
        Deed::Find(Lookup::Element, key) => find("element", dtype, key),
        Deed::Find(Lookup::Below, key) => find("below", key, key),
        Deed::Find(Lookup::AtMost, key) => find("at_most", key, key),
        _ => format!("from_word(context.words[0], {}())", c_type(dtype)),
    };
    (String::new(), value)
}

pub fn source() -> String {
    let deeds = deeds();
    let mut body = String::new();
    for at in 0..OPERAND_NAMES.len() {
        body += &format!("const u64 w{at} = context.operand({at});\n");
    }
    body += "switch (code) {\n";
    for (code, &(deed, dtype)) in deeds.iter().enumerate() {
        let (declarations, value) = case(deed, dtype);
        body += &format!(
            "case {code}: {{ {declarations}return to_word({}({value})); }}\n",
            c_type(dtype)
        );
    }
    let steps: Vec<Step> =
        deeds.iter().filter_map(|(deed, dtype)| Some(computation(*deed, *dtype)?.0)).collect();
    format!(
        "{}#define MAX_STEPS {MAX_STEPS}\n#define MAX_WORDS {MAX_WORDS}\n{}\
         __device__ __forceinline__ u64 execute(unsigned code, const Context &context) {{\n\
         {body}}}\nreturn 0;\n}}\n{}",
        preamble(&steps, DType::Double, Shape { lanes: 1, unroll: 1 }, true),
        kernel_file!("interpreter.cuh"),
        kernel_file!("interpreter.cu"),
    )
}
