// The frames of one answer of the server, linked to each other.
import type { Flame, FlameFrame, FlameFunction, FlamePart, FrameAddress } from '../protocol';
import { isSame } from './place';

export type PartName = FlamePart['part'];

export interface Frame {
  part: PartName;
  figures: FlameFrame;
  /** Undefined for the root that stands for the whole profile. */
  function: FlameFunction | undefined;
  parent: Frame | undefined;
  children: Frame[];
}

export interface Part {
  name: PartName;
  root: Frame;
  /** The server sent what lies below this frame. Above it, there is only the way to it. */
  top: Frame;
  /** The frame that fills the width. It is `top`, or one below it until the server has answered for that. */
  zoomed: Frame;
}

export class Graph {
  /** One, or the callers and then the callees. */
  readonly parts: Part[] = [];
  /** The server's choice for the selected frame. Only the server can recognise it in another recording. */
  readonly selectedByServer: Frame | undefined;
  readonly isCompared: boolean;
  readonly hasMyCode: boolean;
  readonly notes: string[];

  constructor(flame: Flame) {
    for (const part of flame.parts) {
      const frames = linkedFrames(part, flame.functions);
      const top = frames[part.zoomed] as Frame;
      this.parts.push({ name: part.part, root: frames[0] as Frame, top, zoomed: top });
      if (part.selected !== null) this.selectedByServer = frames[part.selected];
    }
    this.isCompared = this.root.figures.verdict !== undefined;
    this.hasMyCode = flame.functions.some((each) => each.mine);
    this.notes = flame.notes;
  }

  /** The halves of a sandwich have the same root, and that of the callees stands for both. */
  get root(): Frame {
    return (this.parts.at(-1) as Part).root;
  }

  get isZoomed(): boolean {
    return this.parts.some((part) => part.zoomed !== part.root);
  }

  partOf(frame: Frame): Part {
    return this.parts.find((part) => part.name === frame.part) as Part;
  }

  /** Changes nothing, and returns false, unless it is known what lies below each of these frames. */
  tryToZoom(zooms: FrameAddress[]): boolean {
    const targets: Frame[] = [];
    for (const part of this.parts) {
      const address = zooms.find((zoom) => zoom.part === part.name);
      const target = address ? this.frameAt(address) : part.root;
      if (!target || !wayTo(target).includes(part.top)) return false;
      targets.push(target);
    }
    for (const target of targets) this.partOf(target).zoomed = target;
    return true;
  }

  frameAt(address: FrameAddress): Frame | undefined {
    const frame = this.nearestTo(address);
    return isSame(addressOf(frame), address) ? frame : undefined;
  }

  /** The frame at this address, or else the last one on the way to it. */
  nearestTo(address: FrameAddress): Frame {
    let frame = this.parts.find((part) => part.name === address.part)?.root ?? this.root;
    for (const identity of address.functions ?? []) {
      const child = frame.children.find((each) => isSame(each.function?.identity, identity));
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}

export function nameOfFrame(frame: Frame): string {
  return frame.function?.name ?? 'all';
}

/** From the root to the frame. */
export function wayTo(frame: Frame): Frame[] {
  const way: Frame[] = [];
  for (let each: Frame | undefined = frame; each; each = each.parent) way.push(each);
  return way.reverse();
}

export function addressOf(frame: Frame): FrameAddress {
  const belowRoot = wayTo(frame).slice(1);
  return { part: frame.part, functions: belowRoot.flatMap((each) => each.function?.identity ?? []) };
}

function linkedFrames(part: FlamePart, functions: FlameFunction[]): Frame[] {
  const frames: Frame[] = [];
  for (const figures of part.frames) {
    const parent = figures.parent === null ? undefined : frames[figures.parent];
    const ofFunction = figures.function === null ? undefined : functions[figures.function];
    const frame = { part: part.part, figures, function: ofFunction, parent, children: [] };
    parent?.children.push(frame);
    frames.push(frame);
  }
  return frames;
}
