from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QTabBar

from tests.gui.user import LEFT


def open_tab(user, title):
    for bar in user.window.findChildren(QTabBar):
        for index in range(bar.count()):
            if bar.isVisible() and bar.tabText(index) == title:
                QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
    user.settle()


def save_as(user, path):
    dialog = user.shown(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    user.wait(path.exists)
    user.settle()


def click_item(user, tree, item):
    tree.scrollToItem(item)
    QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(item).center())
    user.settle()
