//! The recorder as a backend. It passes each call on, and keeps a copy of it with slots for buffers.

use std::sync::Arc;

use rayon::ThreadPool;

use super::notes::{Notes, TOO_LARGE};
use super::recorder::Recorder;
use super::{Command, Role, Slot, Slots};
use crate::backend::{Capacity, Carry, DirectCopies, Runs, Target};
use crate::function::Report;
use crate::groups::{Grouping, Segments};
use crate::kernel::Gpu;
use crate::linalg::Linalg;
use crate::neighbours::{Points, Round};
use crate::order::{LineSorting, Sorting};
use crate::program::{Input, Program, Step};
use crate::reduce::Statistic;
use crate::sparse::{Compressed, SparseProduct};
use crate::{stats, Backend, Buffer, DType, Launch, Result};

/// A program without its buffers. A loop has the same steps many times, so those are shared.
pub(super) struct Template {
    pub rest: Program,
    pub steps: Arc<[Step]>,
    /// Each with its length.
    pub inputs: Vec<(Slot, usize)>,
}

/// A [`Launch::Store`].
pub(super) struct Store {
    pub program: Template,
    pub outputs: Vec<Slot>,
}

impl Store {
    pub fn into_command(self, label: Arc<str>) -> Command {
        let reads = self.program.inputs.iter().map(|input| input.0).collect();
        let (writes, own) = (self.outputs.clone(), Arc::new(self));
        let store = Some(own.clone());
        let call = Box::new(move |backend: &dyn Backend, slots: &Slots| {
            let outputs: Vec<&Buffer> = own.outputs.iter().map(|out| &*slots[*out]).collect();
            backend.run(Launch::Store { program: &own.program.bound(slots), outputs: &outputs })?;
            Ok(true)
        });
        Command { call, role: Role::Kernel, reads, writes, label, store }
    }
}

impl Template {
    pub fn bound(&self, slots: &Slots) -> Program {
        let input = |&(slot, len): &(Slot, usize)| Input { buffer: slots[slot].clone(), len };
        let inputs = self.inputs.iter().map(input).collect();
        Program { steps: self.steps.to_vec(), inputs, ..self.rest.clone() }
    }
}

impl Slots {
    pub(super) fn optional(&self, slot: Option<Slot>) -> Option<&Buffer> {
        slot.map(|slot| &*self[slot])
    }
}

impl Notes {
    pub fn program(&mut self, program: &Program) -> Template {
        let mut rest = program.clone();
        let steps: Arc<[Step]> = std::mem::take(&mut rest.steps).into();
        let steps = self.steps.get(&steps).cloned().unwrap_or(steps);
        self.steps.insert(steps.clone());
        let inputs = std::mem::take(&mut rest.inputs);
        let inputs = inputs.iter().map(|input| (self.input(&input.buffer), input.len)).collect();
        Template { rest, steps, inputs }
    }

    /// Ends the description of a launch.
    fn kernel(
        &mut self,
        call: impl Fn(&dyn Backend, &Slots) -> Result<()> + Send + Sync + 'static,
    ) {
        self.push(Role::Kernel, call);
    }

    fn sorting(&mut self, sorting: Sorting) -> impl Fn(&Slots) -> Sorting<'_> + use<> {
        let Sorting { dtype, order, values, payload, table } = sorting;
        let mut pair = |[from, to]: [&Buffer; 2]| [self.input(from), self.output(to)];
        let (values, payload) = (pair(values), payload.map(|(dtype, own)| (dtype, pair(own))));
        let table = table.map(|table| self.output(table));
        move |slots| Sorting {
            dtype,
            order,
            values: values.map(|slot| &*slots[slot]),
            payload: payload.map(|(dtype, own)| (dtype, own.map(|slot| &*slots[slot]))),
            table: slots.optional(table),
        }
    }

    fn compressed(&mut self, lines: Compressed) -> impl Fn(&Slots) -> Compressed<'_> + use<> {
        let Compressed { bounds, entries, piece, workspace } = lines;
        let (bounds, workspace) = (self.input(bounds), self.output(workspace));
        move |slots| Compressed {
            bounds: &slots[bounds],
            entries,
            piece,
            workspace: &slots[workspace],
        }
    }

    fn points(&mut self, points: Points) -> impl Fn(&Slots) -> Points<'_> + use<> {
        let Points { count, coordinates, terms } = points;
        let (coordinates, terms) = (self.input(coordinates), self.input(terms));
        move |slots| Points { count, coordinates: &slots[coordinates], terms: &slots[terms] }
    }

    fn round(&mut self, round: Round) -> impl Fn(&Slots) -> Round<'_> + use<> {
        let Round { dtype, width, terms, search, span, .. } = round;
        let (queries, points) = (self.points(round.queries), self.points(round.points));
        let (positions, workspace) = (self.input(round.positions), self.output(round.workspace));
        let nearest = round.nearest.map(|list| self.output(list));
        move |slots| Round {
            queries: queries(slots),
            points: points(slots),
            positions: &slots[positions],
            dtype,
            width,
            terms,
            search,
            span,
            nearest: nearest.map(|list| &*slots[list]),
            workspace: &slots[workspace],
        }
    }

    /// Describes a launch that has run.
    fn launch(&mut self, launch: Launch) {
        match launch {
            Launch::Store { program, outputs } => {
                let program = self.program(program);
                let outputs = outputs.iter().map(|out| self.output(out)).collect();
                self.push_with(|label, _, _| Store { program, outputs }.into_command(label));
            }
            Launch::Fetch { program, values } => {
                let program = self.program(program);
                let found = (bytemuck::cast_slice(values), false);
                self.check_bytes(found, move |backend, slots, out| {
                    let (program, values) = (&program.bound(slots), bytemuck::cast_slice_mut(out));
                    backend.launch(Launch::Fetch { program, values })
                });
            }
            Launch::Read { program, start, out } => {
                let (is_test, program) = (program.dtype() == DType::Logical, self.program(program));
                self.check_bytes((out, is_test), move |backend, slots, out| {
                    backend.launch(Launch::Read { program: &program.bound(slots), start, out })
                });
            }
            Launch::Copy { .. } => unreachable!("only a replay copies so, and none is recorded"),
            Launch::Transpose { program, layout, out } => {
                let (program, layout, out) =
                    (self.program(program), layout.clone(), self.output(out));
                self.kernel(move |backend, slots| {
                    let (program, out) = (&program.bound(slots), &*slots[out]);
                    backend.run(Launch::Transpose { program, layout: &layout, out })
                });
            }
            Launch::Scatter { program, target, out, .. } => {
                let target = match target {
                    Target::Regular(layout) => Ok(layout.clone()),
                    Target::Listed(positions, dtype) => Err((self.input(positions), dtype)),
                };
                let (program, out) = (self.program(program), self.output(out));
                self.kernel(move |backend, slots| {
                    let target = match &target {
                        Ok(layout) => Target::Regular(layout),
                        Err((positions, dtype)) => Target::Listed(&slots[*positions], *dtype),
                    };
                    let (program, out) = (&program.bound(slots), &*slots[out]);
                    backend.run(Launch::Scatter { program, target, out, may_stop: true })
                });
            }
            Launch::Scan { program, lines, reduction, carry, out } => {
                let before = carry.before.map(|state| self.input(state));
                let after = carry.after.map(|state| self.output(state));
                let (program, out) = (self.program(program), self.output(out));
                self.kernel(move |backend, slots| {
                    let carry =
                        Carry { before: slots.optional(before), after: slots.optional(after) };
                    let (program, out) = (&program.bound(slots), &*slots[out]);
                    backend.run(Launch::Scan { program, lines, reduction, carry, out })
                });
            }
            Launch::Segments { program, segments, reduction, out } => {
                let Segments { bounds, longest, rows, cols } = segments;
                let (program, bounds, out) =
                    (self.program(program), self.input(bounds), self.output(out));
                self.kernel(move |backend, slots| {
                    let segments = Segments { bounds: &slots[bounds], longest, rows, cols };
                    let (program, out) = (&program.bound(slots), &*slots[out]);
                    backend.run(Launch::Segments { program, segments, reduction, out })
                });
            }
            Launch::Groups { program, grouping, reduction, out } => {
                let Grouping { codes, groups, cols, parts, states } = grouping;
                let (program, codes) = (self.program(program), self.input(codes));
                let (states, out) = (self.output(states), self.output(out));
                self.kernel(move |backend, slots| {
                    let (codes, states) = (&*slots[codes], &*slots[states]);
                    let grouping = Grouping { codes, groups, cols, parts, states };
                    let (program, out) = (&program.bound(slots), &*slots[out]);
                    backend.run(Launch::Groups { program, grouping, reduction, out })
                });
            }
            Launch::SparseLines { program, lines, reduction, out } => {
                let (program, lines, out) =
                    (self.program(program), self.compressed(lines), self.output(out));
                self.kernel(move |backend, slots| {
                    let (program, lines, out) = (&program.bound(slots), lines(slots), &*slots[out]);
                    backend.run(Launch::SparseLines { program, lines, reduction, out })
                });
            }
            Launch::SparseProduct { product, out } => {
                let SparseProduct { lines, indices, values, dense, dtype, width } = product;
                let inputs = [indices, values, dense].map(|own| self.input(own));
                let (lines, out) = (self.compressed(lines), self.output(out));
                self.kernel(move |backend, slots| {
                    let [indices, values, dense] = inputs.map(|own| &*slots[own]);
                    let product =
                        SparseProduct { lines: lines(slots), indices, values, dense, dtype, width };
                    backend.run(Launch::SparseProduct { product, out: &slots[out] })
                });
            }
            Launch::Count { program, pieces, out } => {
                let (program, out) = (self.program(program), self.output(out));
                self.kernel(move |backend, slots| {
                    backend.run(Launch::Count {
                        program: &program.bound(slots),
                        pieces,
                        out: &slots[out],
                    })
                });
            }
            Launch::List { program, pieces, counts, values, out } => {
                let values = values.map(|(values, dtype)| (self.input(values), dtype));
                let (program, counts, out) =
                    (self.program(program), self.input(counts), self.output(out));
                self.kernel(move |backend, slots| {
                    let values = values.map(|(values, dtype)| (&*slots[values], dtype));
                    let (program, counts, out) =
                        (&program.bound(slots), &*slots[counts], &*slots[out]);
                    backend.run(Launch::List { program, pieces, counts, values, out })
                });
            }
            Launch::Tally { program, counters } => {
                let (program, counters) = (self.program(program), self.output(counters));
                self.kernel(move |backend, slots| {
                    backend.run(Launch::Tally {
                        program: &program.bound(slots),
                        counters: &slots[counters],
                    })
                });
            }
            Launch::VaryingBits { .. } | Launch::SortRuns { .. } => {
                unreachable!("a sort that is recorded does not look at its keys")
            }
            Launch::SortByByte { sorting, shift } => {
                let sorting = self.sorting(sorting);
                self.kernel(move |backend, slots| {
                    backend.run(Launch::SortByByte { sorting: sorting(slots), shift })
                });
            }
            Launch::SortLines(LineSorting { dtype, order, lines, wanted, values, out }) => {
                let (values, out) = (self.input(values), self.output(out));
                self.kernel(move |backend, slots| {
                    let (values, out) = (&*slots[values], &*slots[out]);
                    backend.run(Launch::SortLines(LineSorting {
                        dtype,
                        order,
                        lines,
                        wanted,
                        values,
                        out,
                    }))
                });
            }
            Launch::Neighbours(round) => {
                let round = self.round(round);
                self.kernel(move |backend, slots| backend.run(Launch::Neighbours(round(slots))));
            }
            Launch::Routine { routine, inputs, bound, out, report } => {
                let (routine, inputs, out) =
                    (routine.clone(), self.program(inputs), self.output(out));
                let widest = report.widest;
                self.check((report.failure, widest), move |backend, slots| {
                    let (routine, inputs, out) = (&routine, &inputs.bound(slots), &*slots[out]);
                    let report = &mut Report { failure: None, widest };
                    backend.launch(Launch::Routine { routine, inputs, bound, out, report })?;
                    Ok((report.failure, report.widest))
                });
            }
        }
    }
}

impl Backend for Recorder {
    fn capacity(&self) -> Result<Capacity> {
        self.backend.capacity()
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.backend.allocate(bytes)
    }

    unsafe fn release(&self, address: u64, bytes: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.backend.release(address, bytes) }
    }

    fn cached(&self) -> u64 {
        self.backend.cached()
    }

    fn library_bytes(&self) -> u64 {
        self.backend.library_bytes()
    }

    fn trim(&self, keep: u64) -> Result<()> {
        self.backend.trim(keep)
    }

    fn synchronize(&self) -> Result<()> {
        self.backend.synchronize()
    }

    fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.backend.write(buffer, offset, bytes)?;
        self.note(|notes| notes.upload(buffer, offset, bytes))
    }

    fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.backend.read(buffer, offset, bytes)?;
        self.note(|notes| {
            let slot = notes.input(buffer);
            notes.check_bytes((bytes, false), move |backend, slots, out| {
                stats::WAITS.add(1);
                backend.read(&slots[slot], offset, out)
            });
        })
    }

    fn run(&self, mut launch: Launch) -> Result<()> {
        self.backend.run(launch.reborrowed())?;
        self.note(|notes| notes.launch(launch))
    }

    fn group_parts(&self, groups: usize, statistic: &Statistic) -> usize {
        self.backend.group_parts(groups, statistic)
    }

    fn copies(&self) -> &dyn DirectCopies {
        self
    }

    fn linalg(&self) -> &dyn Linalg {
        self
    }

    fn gpu(&self) -> Option<&dyn Gpu> {
        self.backend.gpu()
    }
}

impl Launch<'_> {
    /// The same launch, after which this one can still be looked at.
    fn reborrowed(&mut self) -> Launch<'_> {
        match self {
            Self::Fetch { program, values } => Launch::Fetch { program, values },
            Self::Read { program, start, out } => Launch::Read { program, start: *start, out },
            &mut Self::Routine { routine, inputs, bound, out, ref mut report } => {
                Launch::Routine { routine, inputs, bound, out, report }
            }
            queued => {
                assert!(!queued.waits(), "a launch that gives the host a value needs a case above");
                // SAFETY: the others hold only shared references and plain data, and have no destructor.
                unsafe { std::ptr::read(queued) }
            }
        }
    }
}

/// Only tiles copy so.
impl DirectCopies for Recorder {
    fn threads(&self) -> Option<&ThreadPool> {
        self.backend.copies().threads()
    }

    unsafe fn pin(&self, memory: &[u8]) -> Result<bool> {
        // SAFETY: by the caller's promise.
        unsafe { self.backend.copies().pin(memory) }
    }

    unsafe fn unpin(&self, memory: &[u8]) {
        // SAFETY: by the caller's promise.
        unsafe { self.backend.copies().unpin(memory) }
    }

    unsafe fn start_upload(&self, from: Runs, buffer: &Buffer, offset: usize) -> Result<()> {
        self.refuse(TOO_LARGE)?;
        // SAFETY: by the caller's promise.
        unsafe { self.backend.copies().start_upload(from, buffer, offset) }
    }

    fn join_uploads(&self) -> Result<()> {
        self.backend.copies().join_uploads()
    }

    unsafe fn start_download(&self, buffer: &Buffer, offset: usize, to: Runs) -> Result<()> {
        self.refuse(TOO_LARGE)?;
        // SAFETY: by the caller's promise.
        unsafe { self.backend.copies().start_download(buffer, offset, to) }
    }
}
