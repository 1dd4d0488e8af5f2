"""Who gets into the live page of `stowage up`, and what it says when the server is gone."""
import json
import signal
import socket
import urllib.parse

from selenium.webdriver.common.keys import Keys

from harness import eventually
from live_page import LivePageTest


class AccessTest(LivePageTest):
    def setUp(self) -> None:
        self.start_up('-f', 'examples/shop')
        self.root = self.address.removesuffix('/report')

    def test_the_link_opens_the_page_and_gives_nothing_else_away(self) -> None:
        self.assertNotIn(self.token, self.link)
        self.open_page()
        self.await_text('#waiting', 'pods without a node')
        self.assertEqual(self.browser.current_url, self.address)
        self.stowage('advance', '5m')
        self.await_text('#chart-nodes .total', '3')
        self.press('/', 'postgres-0', Keys.ENTER)
        self.await_text('#verdict', 'Pod default/postgres-0 is on')
        self.assertEqual(self.browser.get_cookies(), [])
        self.await_equal(lambda: {each.split('?')[0] for each in self.requests()},
                         {f'{self.address}/data', f'{self.address}/explain'})
        self.assertEqual([each for each in self.requests() if self.key in each], [])

        for again in [self.address, self.root]:
            self.visit(again)
            self.await_text('#live', 'Live')

    def test_a_person_without_the_key_is_told_how_to_get_in(self) -> None:
        paths = ['/', '/report', '/report/', '/report/data', '/index.html', '/api/v1/pods']
        for address in [self.root + path for path in paths] + [self.api, f'{self.api}/report']:
            with self.subTest(address):
                self.visit(address)
                self.await_text('#gate', 'Open the whole link that stowage up printed')
                self.assertEqual([self.text('#app'), self.text('#gate-stale')], ['', ''])

    def test_programs_keep_their_status(self) -> None:
        java = 'text/html, image/gif, image/jpeg, */*; q=0.2'
        for address, key, code in [(self.api, '', 401), (f'{self.api}/api/v1/pods', '', 401),
                                   (f'{self.api}/api/v1/pods', self.key, 401), (f'{self.address}/data', 'stale', 401),
                                   (f'{self.root}/api/v1/pods', self.token, 400)]:
            for accept in ['application/json, */*', '*/*', java]:
                status, _, text = self.answer(address, key, Accept=accept)
                self.assertEqual([status, json.loads(text)['kind'], json.loads(text)['code']], [code, 'Status', code])

        browser = 'text/html,application/xhtml+xml,*/*;q=0.8'
        self.assertEqual(self.answer(f'{self.api}/healthz', Accept=browser)[::2], (200, 'ok'))
        for address, key, code in [(self.address, '', 401), (self.root, '', 401),
                                   (f'{self.address}/data', self.key, 200)]:
            status, headers, text = self.answer(address, key, Accept=browser)
            self.assertEqual([status, 'storefront' in text], [code, code == 200])
            self.assertNotIn('Access-Control-Allow-Origin', headers)

    def test_the_key_of_an_earlier_server_is_called_stale(self) -> None:
        self.open_page()
        self.server.terminate()
        self.server.wait()
        # Without listening, this keeps the port from being given to another test.
        port, holder = urllib.parse.urlsplit(self.address).port, self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(('127.0.0.1', port))
        self.await_text('#banner', 'does not answer')
        self.start_up('--port', str(port))
        self.await_text('#banner', 'This is another server now')
        with self.loading():
            self.browser.refresh()
        self.await_text('#gate', 'does not take the key')
        # A link that is pasted into the tab differs only in its fragment.
        with self.loading():
            self.script('setTimeout((link) => (location.href = link), 0, arguments[0])', self.link)
        self.await_text('#live', 'Live')

    def test_a_page_that_cannot_show_the_news_stops_calling_itself_live(self) -> None:
        self.open_page()
        self.script("window.fetch = async () => new Response('{'); "
                    "window.addEventListener('unhandledrejection', (event) => event.preventDefault())")
        self.await_text('#banner', 'no longer follows the server')
        self.assertTrue(eventually(self.errors))
        self.assertEqual(self.text('#live'), '')

    def test_a_suspended_server_is_lost_until_it_goes_on(self) -> None:
        self.open_page()
        self.press('/', 'postgres-0', Keys.ENTER)
        self.await_text('#verdict', 'Pod default/postgres-0')
        explanation = self.text('#verdict')
        self.server.send_signal(signal.SIGSTOP)
        self.await_text('#banner', 'does not answer')
        self.assertEqual([self.text('#live'), self.text('#verdict')[:22]], ['', explanation[:22]])

        self.server.send_signal(signal.SIGCONT)
        self.stowage('advance', '5m')
        self.await_text('#verdict', 'Pod default/postgres-0 is on')
        self.await_equal(lambda: [self.text('#live'), self.text('#banner')], ['Live', ''])
