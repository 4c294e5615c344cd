import { render } from "preact";
import { App } from "./App";
import "./style/theme.css";
import "./style/base.css";
import "./style/parts.css";
import "./style/holdem.css";
import "./style/pages.css";

render(<App />, document.body);
