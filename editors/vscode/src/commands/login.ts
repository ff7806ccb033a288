import type * as vscode from 'vscode';
import { ask, type Choice, pick } from './command';

/** The environment variables that `profls pull` reads. */
type Login = Record<string, string>;
type LoginKind = 'saved' | 'none' | 'token' | 'password';

/** Empty values mask the editor's own environment, whose login may be meant for another server. */
const NO_LOGIN: Login = { PROFLS_TOKEN: '', PROFLS_USER: '', PROFLS_PASSWORD: '' };

/** Asks how to log in to `origin`, and keeps the answer in secret storage for that origin alone. */
export async function chooseLogin(secrets: vscode.SecretStorage, origin: string): Promise<Login> {
  const key = `login ${origin}`;
  const saved = await secrets.get(key);
  const choices: Choice<LoginKind>[] = [
    { label: 'No login', description: saved ? 'forgets the saved one' : undefined, value: 'none' },
    { label: 'Token…', value: 'token' },
    { label: 'User and password…', value: 'password' },
  ];
  if (saved) choices.unshift({ label: 'Saved login', value: 'saved' });

  const kind = await pick(`Log in to ${origin}`, choices);
  if (kind === 'none') {
    await secrets.delete(key);
    return NO_LOGIN;
  }
  if (kind === 'saved' && saved) return { ...NO_LOGIN, ...JSON.parse(saved) };
  const login = kind === 'token' ? await askForToken(origin) : await askForPassword(origin);
  await secrets.store(key, JSON.stringify(login));
  return { ...NO_LOGIN, ...login };
}

async function askForToken(origin: string): Promise<Login> {
  return { PROFLS_TOKEN: await ask({ title: origin, prompt: 'The bearer token.', password: true }) };
}

async function askForPassword(origin: string): Promise<Login> {
  const user = await ask({ title: origin, prompt: 'The user.' });
  const password = await ask({ title: origin, prompt: 'The password.', password: true });
  return { PROFLS_USER: user, PROFLS_PASSWORD: password };
}
