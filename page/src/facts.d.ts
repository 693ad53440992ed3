// What src/analysis/page/facts.cc writes. A number in the place of a text is an index into `texts`.

interface Facts {
  title: string;
  notes: string[];
  /** The model and its weights as words for a shell. No source unless it is as on the disk. */
  source?: string;
  params?: string;
  is_json?: boolean;
  ops: Op[];
  tensors: Tensor[];
  weights: Weight[];
  root: Fold;
  lists: { title: string; marks: Mark[] }[];
  texts: string[];
}

interface Op {
  title: string;
  type: string;
  is_port?: boolean;
  place: [block: number, position: number];
  /** Negative if a size is open. */
  macs?: number;
  scope?: number;
  line?: number;
  /** The types of the other ops in its box. */
  absorbed?: number;
  /** `from` is -1 outside the selection, and `tensor` is -1 for what a block yields. */
  inputs: [tensor: number, from: number, slot: number][];
  outputs: number[];
  /** Those that are read outside the selection. */
  leaving: number[];
  weights: number[];
  /** Each name, and then its value. */
  attrs: number[];
}

interface Tensor {
  name: string;
  type?: string;
  shape?: string;
  /** Of a loop. Its wire comes from the op that gives it its first value. */
  is_argument?: boolean;
  /** For a shell, if the model can be cut there. */
  word?: string;
}

interface Weight {
  name: string;
  type?: string;
  shape?: string;
  /** In a checkpoint. */
  key?: string;
  count: number;
  spread?: Spread;
}

interface Spread {
  least: number;
  most: number;
  not_finite: number;
  histogram: number[];
}

interface Fold {
  title: string;
  is_open: boolean;
  /** A number is an op. They are in order, with none left out. */
  parts: (Fold | number)[];
}

interface Mark {
  kind: "error" | "warning" | "difference";
  label: string;
  message: string;
  advice: string;
  /** Its ops are outside the selection. */
  is_elsewhere?: boolean;
  ops: number[];
}
