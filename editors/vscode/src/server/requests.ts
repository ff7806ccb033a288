// Cancels the requests whose answers nobody waits for any more, so that the server can stop computing them.
import { type CancellationToken, CancellationTokenSource, ResponseError } from 'vscode-jsonrpc';
import type { Requests } from '../protocol';

export type RequestName = keyof Requests;
export type Params<Name extends RequestName> = Requests[Name]['params'];
export type Result<Name extends RequestName> = Requests[Name]['result'];

/** Sends the request `profls/NAME`. */
export type Request = <Name extends RequestName>(name: Name, params: Params<Name>) => Promise<Result<Name>>;

export interface Requester {
  request<Name extends RequestName>(
    name: Name,
    params: Params<Name>,
    token: CancellationToken,
  ): Promise<Result<Name>>;
}

/** LSP's error code for a request that was cancelled. */
const REQUEST_CANCELLED = -32800;

/** Whether a request failed only because it was cancelled. The user is never shown such a failure. */
export function isCancelled(error: unknown): boolean {
  return error instanceof ResponseError && error.code === REQUEST_CANCELLED;
}

/**
 * The requests of one view, in rounds. A round holds all that the view asks to show one state, such as a tree's
 * first level and each row that is expanded. Its requests run side by side, until a new round cancels them all.
 */
export class ViewRequests {
  private round = new CancellationTokenSource();

  constructor(private readonly server: Requester) {}

  /** Sends requests in the present round. Once that round is over, each of them fails as cancelled. */
  current(): Request {
    const { token } = this.round;
    return async (name, params) => {
      throwIfCancelled(token);
      try {
        return await this.server.request(name, params, token);
      } finally {
        // The server may have answered, or failed, before the cancellation reached it.
        throwIfCancelled(token);
      }
    };
  }

  /** Cancels the present round, and starts another. */
  renew(): Request {
    this.round.cancel();
    this.round = new CancellationTokenSource();
    return this.current();
  }
}

function throwIfCancelled(token: CancellationToken): void {
  if (token.isCancellationRequested)
    throw new ResponseError(REQUEST_CANCELLED, 'A newer request replaced it.');
}
