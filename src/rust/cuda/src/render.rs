//! Writes CUDA source: a pure function of a [`Kernel`], so it is tested without a GPU.

use gpuvec_core::ops::{Rule, MAX_ARITY};
use gpuvec_core::program::{result_type, Access, Action, Step};
use gpuvec_core::reduce::Reduction;
use gpuvec_core::DType;

const NA: &str = include_str!("../kernels/na.cuh");
const OPERATIONS: &str = concat!(
    include_str!("../kernels/arithmetic.cuh"),
    include_str!("../kernels/rounding.cuh"),
    include_str!("../kernels/special.cuh"),
);
const PACK: &str = include_str!("../kernels/pack.cuh");
const ELEMENT: &str = include_str!("../kernels/element.cuh");
const MAP: &str = include_str!("../kernels/map.cu");
const REDUCE: &str = include_str!("../kernels/reduce.cu");
const TRANSPOSE: &str = include_str!("../kernels/transpose.cu");
const PRODUCT: &str = include_str!("../kernels/product.cu");

/// Threads in a block, for every kernel.
pub const THREADS: usize = 256;
/// The side of the square that a block transposes.
pub const TILE: usize = 32;
/// The widest load or store of one thread.
const ACCESS_BYTES: usize = 16;
/// A program that costs more than this is bound by arithmetic, and gains nothing from unrolling.
const LIGHT_COST: u32 = 32;

/// Identifies a kernel. Its entry point is always named `kernel`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Kernel {
    Map(Vec<Step>),
    Reduce(Vec<Step>, Reduction),
    Transpose(DType),
    FinishProduct(DType),
}

/// How a fused kernel divides its elements among threads.
pub struct Shape {
    /// Consecutive elements that a thread moves at once.
    pub lanes: usize,
    /// Packs of each input that a thread has in flight.
    pub unroll: usize,
}

impl Shape {
    pub fn of_map(steps: &[Step]) -> Self {
        let widest = loads(steps).map(|(dtype, _)| dtype).fold(result_type(steps), DType::max);
        Self { lanes: ACCESS_BYTES / widest.size(), unroll: (unroll(steps) / 2).max(1) }
    }

    /// The lanes fix the order of a sum, so they follow from the result and not from the inputs.
    pub fn of_reduction(steps: &[Step]) -> Self {
        Self { lanes: ACCESS_BYTES / result_type(steps).size(), unroll: unroll(steps) }
    }
}

/// For a reduction. A map has more blocks resident, and needs half as much.
fn unroll(steps: &[Step]) -> usize {
    let cost = steps.iter().map(|step| match step.action {
        Action::Apply { op, .. } => op.cost,
        _ => 0,
    });
    match loads(steps).filter(|(_, access)| *access == Access::Full).count() {
        _ if cost.sum::<u32>() > LIGHT_COST => 1,
        0..=2 => 4,
        3..=4 => 2,
        _ => 1,
    }
}

fn loads(steps: &[Step]) -> impl Iterator<Item = (DType, Access)> + '_ {
    steps.iter().filter_map(|step| match step.action {
        Action::Load { access, .. } => Some((step.dtype, access)),
        _ => None,
    })
}

impl Kernel {
    pub fn source(&self) -> String {
        let body = match self {
            Self::Map(steps) => program(steps, Shape::of_map(steps)) + MAP,
            Self::Reduce(steps, reduction) => {
                let program = program(steps, Shape::of_reduction(steps));
                format!("{program}#define REDUCTION {reduction:?}\n{REDUCE}")
            }
            Self::Transpose(dtype) => {
                format!("#define TILE {TILE}\ntypedef {} Element;\n{TRANSPOSE}", c_type(*dtype))
            }
            Self::FinishProduct(dtype) => format!("typedef {} Element;\n{PRODUCT}", c_type(*dtype)),
        };
        format!("#define THREADS {THREADS}\n{NA}{body}")
    }
}

fn c_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Double => "double",
        DType::Float => "float",
        DType::Integer | DType::Logical => "int",
    }
}

/// `Arguments` has eight bytes to a field, in the order that `launch::arguments` fills them.
fn program(steps: &[Step], Shape { lanes, unroll }: Shape) -> String {
    let [mut fields, mut packs, mut inputs, mut load, mut pick, mut compute] =
        [const { String::new() }; 6];
    for (index, step) in steps.iter().enumerate() {
        let c_type = c_type(step.dtype);
        match step.action {
            Action::Load { input, access } => {
                let loader = format!("load_{access:?}").to_lowercase();
                fields += &format!("  const {c_type} *input{input};\n  u64 len{input};\n");
                packs += &format!("  Pack<{c_type}> input{input};\n");
                inputs += &format!("  {c_type} input{input};\n");
                load += &format!("{loader}(arguments.input{input}, index, arguments.len{input}), ");
                pick += &format!("packs.input{input}.lane[lane], ");
            }
            Action::Scalar { index } => {
                fields += &format!("  alignas(8) {c_type} scalar{index};\n")
            }
            _ => {}
        }
        compute += &format!("  const {c_type} v{index} = {};\n", expression(steps, step));
    }
    // A predicate can tell NA from NaN in the middle of a program, and a lone load keeps both.
    let always_exact = steps.len() == 1
        || steps.iter().any(
            |step| matches!(step.action, Action::Apply { op, .. } if op.rule == Rule::Predicate),
        );
    format!(
        include_str!("../kernels/program.cuh.in"),
        lanes = lanes,
        unroll = unroll,
        always_exact = always_exact,
        operations = OPERATIONS,
        pack = PACK,
        result = c_type(result_type(steps)),
        fields = fields,
        packs = packs,
        inputs = inputs,
        load = load,
        pick = pick,
        compute = compute,
        last = steps.len() - 1,
    ) + ELEMENT
}

fn expression(steps: &[Step], step: &Step) -> String {
    let result = c_type(step.dtype);
    match &step.action {
        Action::Load { input, .. } => format!("inputs.input{input}"),
        Action::Scalar { index } => format!("arguments.scalar{index}"),
        Action::Cast { from } => match step.dtype {
            DType::Logical => format!("to_logical(v{from})"),
            DType::Integer => format!("to_integer(v{from})"),
            _ => format!("to_real<EXACT, {result}>(v{from})"),
        },
        Action::Apply { op, args } => {
            const { assert!(MAX_ARITY == 2) };
            let (a, b) = (args[0], args[args.len() - 1]);
            let domain = c_type(steps[a].dtype);
            let mut value = format!("{result}({})", op.cuda);
            if step.dtype.is_real() && !op.own_nan {
                value = format!("settle<EXACT>({value}, a, b)");
            }
            format!("[]({domain} a, {domain} b) {{ return {value}; }}(v{a}, v{b})")
        }
    }
}
