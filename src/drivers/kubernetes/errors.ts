/** The API server answered, and refused. After any other error, a write may or may not have landed. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }

  /** `body` is a Status object, unless a proxy answered. */
  static fromResponse(status: number, body: string): ApiError {
    try {
      const { message } = JSON.parse(body) as { message?: unknown };
      if (typeof message === "string") return new ApiError(status, message);
    } catch {
      // Fall through to the text itself.
    }
    return new ApiError(status, `HTTP ${status}: ${body.trim().slice(0, 200)}`);
  }
}

export class NoAnswer extends Error {
  override readonly name = "NoAnswer";
}

export const isNotFound = (error: unknown): boolean => error instanceof ApiError && error.status === 404;

export const isForbidden = (error: unknown): boolean => error instanceof ApiError && error.status === 403;

/** A compare-and-swap or a precondition failed, or the object to create exists. */
export const isConflict = (error: unknown): boolean => error instanceof ApiError && error.status === 409;
