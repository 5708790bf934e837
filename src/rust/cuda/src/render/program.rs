//! Writes the CUDA source of a fused program, which the kernels that run it build on.

use gpuvec_core::function::Routine;
use gpuvec_core::ops::{NanRule, Op, Rule, CHOICES, COMPLEX, DISTRIBUTIONS, DRAWS, OPERAND_NAMES};
use gpuvec_core::program::{result_type, Access, Action, Lookup, Pattern, Step};
use gpuvec_core::DType;

use super::{c_type, index_type, kernel_file, layout_type};

const OPERATIONS: &str = concat!(
    kernel_file!("arithmetic.cuh"),
    kernel_file!("rounding.cuh"),
    kernel_file!("special.cuh")
);
const STATISTICS: &str = concat!(kernel_file!("continuous.cuh"), kernel_file!("saddle.cuh"));

/// The widest load or store of one thread.
const ACCESS_BYTES: usize = 16;
/// A program that costs more than this is bound by arithmetic, and gains nothing from unrolling.
const LIGHT_COST: u32 = 32;
const LIGHT_STATEMENTS: usize = 64;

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

    /// For kernels that start at any index, which wide loads cannot.
    pub fn of_single(steps: &[Step]) -> Self {
        Self { lanes: 1, unroll: if is_light(steps) { 2 * unroll(steps) } else { 1 } }
    }

    /// Only a short routine without loops is bound by memory.
    pub fn of_routine(routine: &Routine) -> Self {
        let is_light = !routine.has_loop() && routine.statements().count() <= LIGHT_STATEMENTS;
        Self { lanes: 1, unroll: if is_light { 4 } else { 1 } }
    }
}

fn operations(steps: &[Step]) -> impl Iterator<Item = &'static Op> + '_ {
    steps.iter().filter_map(|step| match step.action {
        Action::Apply { op, .. } => Some(op),
        _ => None,
    })
}

fn is_light(steps: &[Step]) -> bool {
    operations(steps).map(|op| op.cost).sum::<u32>() <= LIGHT_COST
}

/// For a reduction. A map has more blocks resident, and needs half as much.
fn unroll(steps: &[Step]) -> usize {
    let streams =
        loads(steps).filter(|(_, access)| matches!(access, Access::Full | Access::Strided(_)));
    match streams.count() {
        _ if !is_light(steps) => 1,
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

/// The headers beyond the basic ones that `steps` need. Each costs compile time.
fn headers(steps: &[Step], addresses: bool) -> String {
    let uses = |table: &[Op]| operations(steps).any(|op| table.contains(op));
    let addresses = addresses
        || steps.iter().any(|step| {
            use Action::{Find, Load, Position};
            matches!(
                step.action,
                Load { access: Access::Strided(_), .. } | Position(_) | Find { .. }
            )
        });
    let headers = [
        (true, kernel_file!("pack.cuh")),
        (addresses, concat!(kernel_file!("layout.cuh"), kernel_file!("lookup.cuh"))),
        (uses(CHOICES), kernel_file!("choice.cuh")),
        (uses(DISTRIBUTIONS) || uses(DRAWS), STATISTICS),
        (uses(DRAWS), kernel_file!("random.cuh")),
        (uses(COMPLEX), kernel_file!("complex.cuh")),
    ];
    headers.into_iter().filter_map(|(needed, text)| needed.then_some(text)).collect()
}

/// For a standard draw at regular positions, the call that makes a pack of them. Such a draw is
/// fetched as an input is, since two neighbours share most of the work.
fn load_of_draws(steps: &[Step], step: &Step) -> Option<String> {
    let Action::Apply { op: Op { name: name @ ("runif" | "rnorm"), .. }, args } = &step.action
    else {
        return None;
    };
    match [0, 1, 2].map(|at| &steps[args[at]].action) {
        [Action::Position(at), Action::Scalar { index: low }, Action::Scalar { index: high }] => {
            let key = format!("arguments.scalar{low}, arguments.scalar{high}");
            Some(format!(
                "load_draws<Standard::{name}>(index, arguments.layout{}, {key})",
                at.layout
            ))
        }
        _ => None,
    }
}

/// The parts of `program.cuh.in` that concern what a program is given.
#[derive(Default)]
struct Declarations {
    fields: String,
    packs: String,
    inputs: String,
    load: String,
    pick: String,
}

impl Declarations {
    fn input(&mut self, input: usize, dtype: DType) {
        self.fields += &format!("  const {} *input{input};\n  u64 len{input};\n", c_type(dtype));
    }

    fn layout(&mut self, Pattern { layout, rank, width }: Pattern) -> String {
        self.fields += &format!("  {} layout{layout};\n", layout_type(rank, width));
        format!("arguments.layout{layout}")
    }

    /// A value that is fetched a pack at a time, before any is computed.
    fn stream(&mut self, name: &str, dtype: DType, load: &str) {
        self.packs += &format!("  Pack<{}> {name};\n", c_type(dtype));
        self.inputs += &format!("  {} {name};\n", c_type(dtype));
        self.load += &format!("{load}, ");
        self.pick += &format!("packs.{name}.lane[lane], ");
    }

    /// `Arguments` has eight bytes to a word, in the order that `launch::arguments` fills them.
    fn declare(&mut self, steps: &[Step], step: &Step) {
        match step.action {
            Action::Load { input, access } => {
                self.input(input, step.dtype);
                let (loader, bound) = match access {
                    Access::Strided(pattern) => ("strided".to_owned(), self.layout(pattern)),
                    Access::Recycled(width) => {
                        self.fields += &format!("  Divisor period{input};\n");
                        (
                            format!("recycled<{}>", index_type(width)),
                            format!("arguments.period{input}"),
                        )
                    }
                    _ => (format!("{access:?}").to_lowercase(), format!("arguments.len{input}")),
                };
                let load = format!("load_{loader}(arguments.input{input}, index, {bound})");
                self.stream(&format!("input{input}"), step.dtype, &load);
            }
            Action::Position(pattern) => {
                let load = format!("load_positions(index, {})", self.layout(pattern));
                self.stream(&format!("position{}", pattern.layout), step.dtype, &load);
            }
            Action::Find { input, lookup: Lookup::Element, .. } => self.input(input, step.dtype),
            Action::Find { input, key, .. } => self.input(input, steps[key].dtype),
            Action::Scalar { index } => {
                self.fields += &format!("  alignas(8) {} scalar{index};\n", c_type(step.dtype));
            }
            Action::Cast { .. } | Action::Apply { .. } => {}
        }
    }
}

/// Declares the inputs of `steps`, and the functions that their operations call.
pub fn preamble(steps: &[Step], result: DType, shape: Shape, addresses: bool) -> String {
    let mut declared = Declarations::default();
    for (index, step) in steps.iter().enumerate() {
        declared.declare(steps, step);
        if let Some(load) = load_of_draws(steps, step) {
            declared.stream(&format!("draw{index}"), step.dtype, &load);
        }
    }
    format!(
        kernel_file!("program.cuh.in"),
        lanes = shape.lanes,
        unroll = shape.unroll,
        operations = OPERATIONS,
        headers = headers(steps, addresses),
        result = c_type(result),
        fields = declared.fields,
        packs = declared.packs,
        inputs = declared.inputs,
        load = declared.load,
        pick = declared.pick,
    )
}

/// With `addresses`, the source has the functions on layouts and positions in any case.
pub fn program(steps: &[Step], shape: Shape, addresses: bool) -> String {
    let mut compute = String::new();
    for (index, step) in steps.iter().enumerate() {
        let value = match load_of_draws(steps, step) {
            Some(_) => format!("inputs.draw{index}"),
            None => expression(step, |operand| steps[operand].dtype),
        };
        compute += &format!("  const {} v{index} = {value};\n", c_type(step.dtype));
    }
    // A lone load keeps NA and NaN as they are.
    let always_exact = steps.len() == 1
        || steps.iter().any(|step| tells_na_from_nan(step, |operand| steps[operand].dtype));
    format!(
        "{}#define ALWAYS_EXACT {always_exact}\n\
         template <bool EXACT>\n\
         __device__ __forceinline__ Result compute(const Arguments &arguments, const Inputs &inputs) {{\n\
         {compute}  return v{};\n}}\n{}",
        preamble(steps, result_type(steps), shape, addresses),
        steps.len() - 1,
        kernel_file!("element.cuh"),
    )
}

/// Whether a step may give different numbers for NA and for NaN, so that what comes before it must
/// keep them apart.
pub fn tells_na_from_nan(step: &Step, type_of: impl Fn(usize) -> DType) -> bool {
    const BLIND: [&str; 3] = ["is.na", "is.finite", "is.infinite"];
    match &step.action {
        Action::Apply { op, args } => {
            op.rule == Rule::Predicate && type_of(args[0]).is_real() && !BLIND.contains(&op.name)
        }
        Action::Find { lookup, .. } => *lookup != Lookup::Element,
        _ => false,
    }
}

/// The value of a step, from those called `v` and a number. `type_of` gives their types.
pub fn expression(step: &Step, type_of: impl Fn(usize) -> DType) -> String {
    let result = c_type(step.dtype);
    match &step.action {
        Action::Load { input, .. } => format!("inputs.input{input}"),
        Action::Position(pattern) => format!("inputs.position{}", pattern.layout),
        Action::Scalar { index } => format!("arguments.scalar{index}"),
        Action::Find { input, lookup, key } => {
            let function = match lookup {
                Lookup::Element => "find_element",
                Lookup::Below => "find_below",
                Lookup::AtMost => "find_at_most",
            };
            format!("{function}(arguments.input{input}, arguments.len{input}, v{key})")
        }
        Action::Cast { from } if type_of(*from) == step.dtype => format!("v{from}"),
        Action::Cast { from } => match step.dtype {
            DType::Logical => format!("to_logical(v{from})"),
            DType::Integer => format!("to_integer(v{from})"),
            _ => format!("to_real<EXACT, {result}>(v{from})"),
        },
        Action::Apply { op, args } => application(op, args, type_of(args[0]), step.dtype),
    }
}

fn application(op: &Op, args: &[usize], domain: DType, dtype: DType) -> String {
    // `settle` takes two operands, so a lone one is passed twice.
    let args = if args.len() == 1 { &[args[0]; 2] } else { args };
    let (names, result) = (&OPERAND_NAMES[..args.len()], c_type(dtype));
    let value = format!("{result}({})", op.cuda);
    let value = match op.nan {
        NanRule::First if dtype.is_real() => format!("settle<EXACT>({value}, a, b)"),
        NanRule::Any => {
            format!("unless_missing<{result}>([&] {{ return {value}; }}, {})", names.join(", "))
        }
        _ => value,
    };
    let parameters: Vec<String> =
        names.iter().map(|name| format!("{} {name}", c_type(domain))).collect();
    let operands: Vec<String> = args.iter().map(|arg| format!("v{arg}")).collect();
    format!("[]({}) {{ return {value}; }}({})", parameters.join(", "), operands.join(", "))
}
