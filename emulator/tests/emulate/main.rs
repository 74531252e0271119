//! Small kernels whose results follow from the PTX manual or from what machine code is known to do.

mod arithmetic;
mod control;
mod faults;
mod hopper;
mod launches;
mod machine;
mod matrices;
mod memory;
mod optimisations;
mod runtime;
mod textures;

use gpuc_emulator::{Fault, Launch, Memory, Module, Outcome, Settings};

/// A kernel in which `%out` is a buffer, `%me` the thread's number in the launch and `%cell` its word in the buffer.
/// What it leaves in `%x` is stored there. Its body starts on line 2.
#[derive(Clone, Default)]
pub struct Test {
    pub declarations: String,
    pub body: String,
    pub threads: u32,
    pub blocks: u32,
    pub buffer: Vec<u32>,
    pub target: u32,
    /// What stands between the kernel's parameters and its body.
    pub directives: &'static str,
    /// Changes the launch before it starts.
    pub adjust: Option<fn(&mut Launch)>,
}

pub fn kernel(threads: u32, body: &str) -> Test {
    Test { body: body.to_owned(), threads, blocks: 1, target: 90, buffer: vec![0; threads as usize], ..Test::default() }
}

impl Test {
    pub fn declaring(self, declarations: &str) -> Test {
        Test { declarations: declarations.replace('\n', " "), ..self }
    }

    pub fn in_blocks(self, blocks: u32) -> Test {
        Test { blocks, buffer: vec![0; (blocks * self.threads) as usize], ..self }
    }

    pub fn launched(self, adjust: fn(&mut Launch)) -> Test {
        Test { adjust: Some(adjust), ..self }
    }

    pub fn on(self, buffer: &[u32]) -> Test {
        Test { buffer: buffer.to_vec(), ..self }
    }

    pub fn text(&self) -> String {
        format!(
            ".version 8.0 .target sm_{} .address_size 64 {} .entry k(.param .u64 out) {} {{ \
             .reg .b64 %out, %cell, %d<9>; .reg .b32 %me, %x, %r<20>; .reg .b16 %h<4>; .reg .pred %p<4>; \
             ld.param.u64 %out, [out]; mov.u32 %me, %ctaid.x; mov.u32 %x, %tid.x; mad.lo.u32 %me, %me, {}, %x; \
             mad.wide.u32 %cell, %me, 4, %out; mov.u32 %x, 0;\n{}\nst.u32 [%cell], %x; }}",
            self.target, self.declarations, self.directives, self.threads, self.body
        )
    }

    pub fn launch(&self, settings: &Settings, prepare: &dyn Fn(&mut Memory, &Module, u64)) -> (Vec<u32>, Outcome) {
        let mut memory = Memory::default();
        let module = Module::from_ptx("test.ptx", &self.text(), &mut memory, settings).unwrap();
        let bytes: Vec<u8> = self.buffer.iter().flat_map(|word| word.to_le_bytes()).collect();
        let out = memory.allocate("`out`", bytes.len() as u64, module.address_size).unwrap();
        memory.bytes(out, bytes.len()).unwrap().copy_from_slice(&bytes);
        prepare(&mut memory, &module, out);
        let grid = [self.blocks, 1, 1];
        let block = [self.threads, 1, 1];
        let parameters = &out.to_le_bytes();
        let mut launch = Launch { grid, block, parameters, threads: 2, ..Launch::default() };
        if let Some(adjust) = self.adjust {
            adjust(&mut launch);
        }
        let outcome = module.kernels[0].launch(&memory, &launch).unwrap();
        (
            memory
                .bytes(out, bytes.len())
                .unwrap()
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word))
                .collect(),
            outcome,
        )
    }

    pub fn outcome(&self) -> Outcome {
        self.launch(&Settings::default(), &|_, _, _| {}).1
    }

    /// The buffer afterwards, which must be the same with and without the host's vector instructions.
    #[track_caller]
    pub fn result(&self) -> Vec<u32> {
        let [fast, portable] =
            [false, true].map(|portable| self.launch(&Settings { portable, ..Settings::default() }, &|_, _, _| {}));
        assert_eq!((fast.1.fault, portable.1.fault), (None, None), "{}", self.body);
        assert_eq!(fast.0, portable.0, "{}", self.body);
        fast.0
    }

    #[track_caller]
    pub fn gives(&self, expected: impl Fn(u32) -> u32) {
        assert_eq!(self.result(), (0..self.threads * self.blocks).map(expected).collect::<Vec<_>>(), "{}", self.body);
    }

    #[track_caller]
    pub fn fault(&self) -> Fault {
        self.outcome().fault.expect("the kernel ran to its end")
    }
}
