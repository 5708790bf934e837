//! One call of a user's kernel.

use std::sync::Arc;

use super::{Gpu, Interface, Kernel, Parameter, Request, Type};
use crate::trace::Work;
use crate::{Array, Backend, Buffer, DType, Device, Error, Result};

pub enum Argument {
    Number(f64),
    /// With how many references to the array, besides this one, the caller gives up if it is an
    /// output and the call succeeds. If those are all there are, the kernel writes to its buffer.
    Array(Array, usize),
}

fn gpu(backend: &dyn Backend) -> Result<&dyn Gpu> {
    backend.gpu().ok_or_else(|| {
        Error::Unavailable(
            "a CUDA kernel needs a GPU, and this call is on the CPU backend. \
             gpu_function() runs on both."
                .to_owned(),
        )
    })
}

impl Parameter {
    /// For an argument that is not what it `must` be.
    pub fn refusal(&self, must: &str) -> Error {
        let Self { name, declaration } = self;
        Error::Argument(format!("`{name}` is declared `{declaration}`, so it must be {must}."))
    }
}

impl Device {
    pub fn load_kernel(&self, kernel: &Kernel) -> Result<Interface> {
        self.with_room(|| gpu(self.backend()?)?.load(kernel))
    }

    /// Returns the outputs, in order, without waiting for them. If it fails, no argument has changed.
    /// Each argument is a number or an array, as its type in `interface` is.
    pub fn call_kernel(
        &self,
        kernel: &Kernel,
        interface: &Interface,
        arguments: &[Argument],
        request: &Request,
    ) -> Result<Vec<Array>> {
        let (mut words, mut arrays) = (vec![0; arguments.len()], Vec::new());
        for (at, (argument, wanted)) in arguments.iter().zip(&interface.types).enumerate() {
            let parameter = &kernel.signature.parameters[at];
            match (argument, *wanted) {
                (Argument::Number(value), Type::Scalar(scalar)) => {
                    words[at] = scalar.word(*value).map_err(|must| parameter.refusal(&must))?;
                }
                (Argument::Array(array, expendable), Type::Input(dtype) | Type::Output(dtype)) => {
                    self.require_same(&kernel.signature.name, array.device())?;
                    if array.dtype().max(DType::Integer) != dtype {
                        let (own, name) = (array.dtype().name(), dtype.name());
                        return Err(parameter.refusal(&format!(
                            "of type \"{name}\", not \"{own}\". as_gpu(x, \"{name}\") converts it"
                        )));
                    }
                    let expendable = matches!(wanted, Type::Output(_)).then_some(*expendable);
                    arrays.push((at, array, expendable));
                }
                _ => unreachable!("the caller has followed the interface"),
            }
        }
        let first_output = arrays.iter().find(|array| array.2.is_some());
        let geometry =
            request.resolve(first_output.map(|array| array.1.len()), &interface.limits)?;

        // Inputs first, since a pending one may be all that holds an output.
        arrays.sort_by_key(|array| array.2.is_some());
        let mut buffers: Vec<Arc<Buffer>> = Vec::new();
        for &(at, array, expendable) in &arrays {
            let buffer =
                expendable.map_or_else(|| array.evaluate(), |count| array.writable(count))?;
            words[at] = buffer.address();
            buffers.push(buffer);
        }
        if !geometry.grid.contains(&0) {
            let work = || {
                Work::on(
                    &kernel.signature.name,
                    &buffers.iter().map(Arc::as_ref).collect::<Vec<_>>(),
                )
            };
            // SAFETY: each word has been made for its parameter, and the buffers are held.
            self.launch(work, |backend| unsafe { gpu(backend)?.launch(kernel, geometry, &words) })?;
            if self.is_recording() {
                let used = arrays.iter().zip(&buffers);
                let used: Vec<_> =
                    used.map(|(own, buffer)| (own.0, &**buffer, own.2.is_some())).collect();
                self.recorder.user_kernel(kernel, geometry, &words, &used)?;
            }
        }
        let outputs = arrays.iter().zip(buffers).filter(|(array, _)| array.2.is_some());
        outputs.map(|(array, buffer)| Array::written(buffer, array.1.dtype())).collect()
    }
}

impl Array {
    /// The array in a buffer that other code has filled. In C, any int but zero is true.
    pub fn written(buffer: Arc<Buffer>, dtype: DType) -> Result<Array> {
        if dtype == DType::Logical && buffer.bytes() > 0 {
            let program =
                Array::from_buffer(buffer.clone(), DType::Integer).cast(dtype)?.program()?;
            let work = || Work::pass(None, &program).plus(buffer.bytes());
            buffer.device().launch(work, |backend| backend.store(&program, &buffer))?;
        }
        Ok(Array::from_buffer(buffer, dtype))
    }
}
