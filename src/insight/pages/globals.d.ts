// The scripts of this folder share one scope, and none runs another's code before main.js starts.

// Debian's Chart.js comes without its types.
declare const Chart: any;

declare class DecompressionStream extends TransformStream {
  constructor(format: string);
}

// A JSON file of docs/run-folder.md, or a part of one. Any key may be absent.
type Doc = any;

type Child = Node | string | number | false | null | undefined | Child[];

interface Page {
  id: string;
  title: string;
  // Whether it shows the ticked runs, one run, or all of them.
  shows: "ticked" | "one" | "all";
  accepts(run: Run): boolean;
  // What to do when no run has anything for it: a heading, a sentence and an example.
  advice: [string, string, string];
  open(toolbar: HTMLElement, body: HTMLElement): OpenPage;
}

interface OpenPage {
  // Called whenever the address or the runs have changed.
  update(runs: Run[]): void | Promise<void>;
  close?(): void;
}

interface Card {
  element: HTMLElement;
  update(): void | Promise<void>;
  close?(): void;
}
