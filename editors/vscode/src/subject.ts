// The ways to tell the server which function a request is about.
import type { PlaceParams, Row } from './protocol';

export type Subject = (PlaceParams & { at_cursor?: boolean }) | { id: string } | { name: string };

export function subjectOf(row: Row): Subject {
  return row.id == null ? { name: row.name } : { id: row.id };
}
