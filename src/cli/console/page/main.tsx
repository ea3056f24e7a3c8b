import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { keepToken } from "./server.ts";

keepToken();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
